//! The fields of both formats, as Python writes them and as people edit them. Null, blank and
//! absent all mean that there is no value.

use fleetcoord::server::core::names::{Category, Invalid};
use fleetcoord::server::core::time::parse_time;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn text(field: &str, value: &Value) -> Result<Option<String>, Invalid> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(Invalid(format!("{field} is neither text nor a number"))),
    }
}

/// Like [`text`], for the fields in which gptme writes "unknown" for no value.
pub fn name(field: &str, value: &Value) -> Result<Option<String>, Invalid> {
    Ok(text(field, value)?.filter(|name| !name.eq_ignore_ascii_case("unknown")))
}

pub fn category(field: &str, value: &Value) -> Result<Option<Category>, Invalid> {
    name(field, value)?.map(Category::try_from).transpose()
}

pub fn number(field: &str, value: &Value) -> Result<Option<f64>, Invalid> {
    let Some(text) = text(field, value)? else { return Ok(None) };
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(Some(number)),
        _ => Err(Invalid(format!("{field} is not a number such as 0.75: {text:.40}"))),
    }
}

pub fn time(field: &str, value: &Value) -> Result<Option<Timestamp>, Invalid> {
    let Some(text) = text(field, value)? else { return Ok(None) };
    // gptme made times such as 24:05:00 out of file names, and its loader reads them as 23:05:00.
    let time = parse_time(&text.replace("T24:", "T23:"), &TimeZone::system());
    time.map(Some).map_err(|error| Invalid(format!("{field}: {error}")))
}

/// A time that `datetime.fromisoformat` reads in every version of Python.
pub fn iso_format(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string()
}
