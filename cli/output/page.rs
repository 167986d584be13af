//! Text for people. Whatever is put on a page is made safe for a terminal.

use std::fmt::Display;

use comfy_table::{Table, presets};

use super::printable;

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn written_by(write: impl FnOnce(&mut Self)) -> String {
        let mut page = Self::default();
        write(&mut page);
        page.0
    }

    pub fn line(&mut self, text: impl Display) {
        self.0 += printable(&text.to_string()).trim_end();
        self.0.push('\n');
    }

    /// Leaves one empty line, except at the top.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// A heading over indented lines, or nothing if there are none.
    pub fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = impl Display>) {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_some() {
            self.gap();
            self.line(heading);
        }
        lines.for_each(|line| self.line(format_args!("  {line}")));
    }

    /// Labels with their values, leaving out those that have none.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, Option<String>)>) {
        self.columns(facts.into_iter().filter_map(|(label, value)| Some([label.into(), value?])));
    }

    /// Rows under a header, or the sentence `if_empty`.
    pub fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
        if_empty: &str,
    ) {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return self.line(if_empty);
        }
        self.columns([header.map(String::from)].into_iter().chain(rows));
    }

    /// The last column stays out of the layout, so that one long sentence pads no other row.
    pub fn columns<const N: usize>(&mut self, rows: impl IntoIterator<Item = [String; N]>) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        let mut ends = Vec::new();
        for row in rows {
            let (end, aligned) = row.split_last().expect("a table has columns");
            table.add_row(aligned.iter().map(|cell| printable(cell)));
            ends.push(end.clone());
        }
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        for (start, end) in table.lines().zip(ends) {
            self.line(start + &end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_is_in_them() {
        let rows = [["日本語", "a\nb", "x"], ["k", "", ""]].map(|row| row.map(String::from));
        let text = Page::written_by(|page| page.table(["KEY", "B", "C"], rows, "None."));
        assert_eq!(text, "KEY     B     C\n日本語  a\\nb  x\nk\n");
    }
}
