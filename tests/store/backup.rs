//! The backup file, and the files of format 1 that every later version must open.

use std::path::Path;

use fleetcoord::server::core::rows::{FORMAT, Row};
use fleetcoord::server::store::backup::{self, BackupError, Damage};
use fleetcoord::server::store::open;

use crate::conformance::{delete, row};
use crate::copy_of;
use crate::workload::Workload;

fn rows() -> Vec<Row> {
    vec![
        row("table/a", r#"{"z": 1.0,"a":[1e400, 18446744073709551617]}"#),
        row("table/b \"é\"\n", "null"),
        row("table/c", r#""\u0000 🦀""#),
    ]
}

fn text_of(rows: &[Row]) -> String {
    let mut bytes = Vec::new();
    backup::write(rows, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn rows_come_back_byte_for_byte() {
    let mut workload = Workload::new(6, 100, true);
    (0..20).for_each(|_| drop(workload.step()));
    for rows in [vec![], rows(), workload.rows()] {
        assert!(backup::read(text_of(&rows).as_bytes()).unwrap() == rows);
    }
}

#[test]
fn a_backup_of_format_1_is_read() {
    let fixture = include_bytes!("fixtures/format-1.jsonl");
    assert_eq!(backup::read(&fixture[..]).unwrap(), rows());
}

#[tokio::test]
async fn a_store_of_format_1_is_opened_and_carried_on() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/fixtures/format-1");
    let (location, _home) = copy_of(&fixture);
    let mut store = open(&location).await.unwrap();
    assert_eq!(store.load().await.unwrap(), rows());

    store.commit(vec![delete("table/a")]).await.unwrap();
    store.close().await;
    assert_eq!(open(&location).await.unwrap().load().await.unwrap(), rows()[1..]);
}

#[test]
fn a_copy_saved_by_an_editor_is_still_sound() {
    let text = text_of(&rows());
    let copies =
        [text.replace('\n', "\r\n"), format!("\u{feff}{text}\n"), text.trim_end().to_owned()];
    for copy in copies {
        assert_eq!(backup::read(copy.as_bytes()).unwrap(), rows());
    }
}

#[test]
fn a_backup_cut_anywhere_is_refused_at_that_line() {
    let bytes = text_of(&rows()).into_bytes();
    let header = bytes.iter().position(|&byte| byte == b'\n').unwrap();
    for length in 0..bytes.len() - 1 {
        let line_ends = bytes[..=length].iter().filter(|&&byte| byte == b'\n').count();
        match backup::read(&bytes[..length]).unwrap_err() {
            BackupError::NotABackup if length < header => {}
            BackupError::Damaged { line, damage: Damage::Truncated } => {
                assert_eq!(line, line_ends + 1)
            }
            other => panic!("at {length} bytes: {other}"),
        }
    }
}

#[test]
fn a_backup_with_any_bit_changed_is_refused() {
    let bytes = text_of(&rows()).into_bytes();
    for bit in 0..(bytes.len() - 1) * 8 {
        let mut copy = bytes.clone();
        copy[bit / 8] ^= 1 << (bit % 8);
        assert!(backup::read(&copy[..]).is_err(), "bit {bit}");
    }
}

#[test]
fn an_altered_backup_is_refused_by_line_and_cause() {
    let text = text_of(&rows());
    let second_row = text.split_inclusive('\n').nth(2).unwrap();
    for (copy, line, damage) in [
        (text.replace("null", "true"), 5, Damage::Altered),
        (text.replace("null", "nul"), 3, Damage::Malformed),
        (text.replace(second_row, ""), 4, Damage::Miscounted { stated: 3, found: 2 }),
        (text.replace(second_row, &second_row.repeat(2)), 4, Damage::Disordered),
        (text.repeat(2), 6, Damage::Overlong),
    ] {
        let message = backup::read(copy.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("line {line}: {damage}")), "{message}");
    }
}

#[test]
fn a_newer_backup_is_refused() {
    let header = format!(r#"{{"fleetcoord":"backup","format":{},"more":1}}"#, FORMAT + 1);
    assert!(matches!(backup::read(header.as_bytes()), Err(BackupError::Newer(_))));
}

#[test]
fn an_endless_file_of_another_kind_is_refused() {
    assert!(matches!(backup::read(std::io::repeat(0)), Err(BackupError::NotABackup)));
}

#[test]
fn rows_that_could_not_be_read_back_are_not_written() {
    let bad_values = ["", "{", "[\n]", " 1"].map(|value| vec![row("t/a", value)]);
    for rows in bad_values.into_iter().chain([vec![row("t/b", "1"), row("t/a", "2")]]) {
        assert!(matches!(backup::write(&rows, Vec::new()), Err(BackupError::Unwritable(_))));
    }
}
