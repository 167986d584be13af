//! Dates and times as people spell them. The whole text must be understood, and in one way only.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use winnow::ascii::{alpha1, digit1, space0, space1};
use winnow::combinator::{alt, delimited, empty, not, opt, preceded, terminated};
use winnow::token::{one_of, take_till, take_while};
use winnow::{Parser, Result};

use crate::server::core::names::Invalid;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// No spelling is longer, so nothing longer is read or echoed.
const LONGEST: usize = 100;
const HINT: &str = "write 2026-06-25 or 2026-06-25T08:00:00Z";

/// Reads a date, or a date and time. Without a zone it is in `zone`; a bare date is midnight.
pub fn parse_time(text: &str, zone: &TimeZone) -> std::result::Result<Timestamp, Invalid> {
    let text = text.trim();
    if text.len() > LONGEST {
        let start = &text[..text.floor_char_boundary(LONGEST / 2)];
        return Err(Invalid(format!("{start:?}… is not a time: {HINT}")));
    }
    let plain = text.to_lowercase().replace(char::is_whitespace, " ").replace('−', "-");
    let mut rest = plain.as_str();
    let time = match written(&mut rest) {
        Ok(written) if rest.is_empty() => written.resolve(zone),
        Ok(_) => Err(format!(
            "{:?} is not understood; end with a time such as 08:00, and UTC or an offset such as +02:00",
            rest.trim()
        )),
        Err(_) => Err(HINT.into()),
    };
    time.map_err(|why| Invalid(format!("{text:?} is not a time: {why}")))
}

struct Written {
    weekday: Option<i8>,
    day: Day,
    clock: Option<Clock>,
    /// In seconds east of UTC.
    offset: Option<i32>,
}

enum Day {
    YearMonthDay(i16, i8, i8),
    /// A day and a month as numbers, in either order, then the year.
    YearLast(i8, i8, i16),
}

#[derive(Default)]
struct Clock {
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
}

impl Written {
    fn resolve(self, zone: &TimeZone) -> std::result::Result<Timestamp, String> {
        let (year, month, day) = match self.day {
            Day::YearMonthDay(year, month, day) => (year, month, day),
            Day::YearLast(a, b, year) if a == b || a.max(b) > 12 || a.min(b) == 0 => {
                (year, a.min(b), a.max(b))
            }
            Day::YearLast(a, b, year) => {
                return Err(format!(
                    "the order of day and month is ambiguous; write {year}-{a:02}-{b:02} or {year}-{b:02}-{a:02}"
                ));
            }
        };
        let date = Date::new(year, month, day).map_err(|_| "the calendar has no such day")?;
        if self.weekday.is_some_and(|weekday| weekday != date.weekday().to_monday_one_offset()) {
            return Err(format!("{date} is a {:?}", date.weekday()));
        }
        let Clock { hour, minute, second, nanosecond } = self.clock.unwrap_or_default();
        let time =
            Time::new(hour, minute, second, nanosecond).map_err(|_| "the day has no such time")?;
        let local = date.to_datetime(time);
        match self.offset {
            Some(seconds) => Offset::from_seconds(seconds).and_then(|at| at.to_timestamp(local)),
            None => zone.to_timestamp(local),
        }
        .map_err(|_| "it is out of range".into())
    }
}

fn written(input: &mut &str) -> Result<Written> {
    let weekday = opt(terminated(name_in(&WEEKDAYS), gap)).parse_next(input)?;
    let before_clock = alt(((gap, "at ").void(), 't'.void(), gap));
    let usual = alt((
        (day, preceded(before_clock, clock).map(Some), opt(offset)),
        // A sign after a bare date starts a range or a sum more often than an offset.
        (day, empty.map(|()| None), opt(preceded(not((space0, one_of(['+', '-']))), offset))),
    ));
    let (day, clock, offset) = alt((as_date_prints, usual)).parse_next(input)?;
    Ok(Written { weekday, day, clock, offset })
}

/// `Jun 25 08:00:00 UTC 2026` from date(1), and `Jun 25 08:00:00 2026 +0200` from git.
fn as_date_prints(input: &mut &str) -> Result<(Day, Option<Clock>, Option<i32>)> {
    let (month, _, day, _, clock) =
        (name_in(&MONTHS), space1, small, space1, clock).parse_next(input)?;
    let (offset, year) = alt((
        (offset, space1, year).map(|(offset, _, year)| (Some(offset), year)),
        (space1, year, opt(offset)).map(|(_, year, offset)| (offset, year)),
    ))
    .parse_next(input)?;
    Ok((Day::YearMonthDay(year, month, day), Some(clock), offset))
}

fn day(input: &mut &str) -> Result<Day> {
    let mark = || one_of(['-', '/', '.']);
    let month = || name_in(&MONTHS);
    let apart = || alt((" of ".void(), one_of(['-', '/']).void(), gap));
    let ordinal = || terminated(small, opt(alt(("st", "nd", "rd", "th", "."))));
    alt((
        (year, mark(), small, mark(), small).map(|(y, _, m, _, d)| Day::YearMonthDay(y, m, d)),
        (year, apart(), month(), apart(), small).map(|(y, _, m, _, d)| Day::YearMonthDay(y, m, d)),
        (year, two_digits, two_digits).map(|(y, m, d)| Day::YearMonthDay(y, m, d)),
        (month(), apart(), ordinal(), apart(), year)
            .map(|(m, _, d, _, y)| Day::YearMonthDay(y, m, d)),
        (ordinal(), apart(), month(), apart(), year)
            .map(|(d, _, m, _, y)| Day::YearMonthDay(y, m, d)),
        (small, mark(), small, mark(), year).map(|(a, _, b, _, y)| Day::YearLast(a, b, y)),
    ))
    .parse_next(input)
}

fn clock(input: &mut &str) -> Result<Clock> {
    let seconds = || (two_digits, opt(preceded(one_of(['.', ',']), nanoseconds)));
    let with_colons = || (':', two_digits, opt(preceded(':', seconds()))).map(|(_, m, s)| (m, s));
    let afternoon = alt((alt(("am", "a.m.")).value(0), alt(("pm", "p.m.")).value(12)));
    let (hour, (minute, seconds)) = alt((
        (small.verify(|hour| (1..=12).contains(hour)), opt(with_colons()), space0, afternoon)
            .map(|(hour, rest, _, afternoon)| (hour % 12 + afternoon, rest.unwrap_or_default())),
        (small, with_colons()),
        (two_digits, (two_digits, seconds().map(Some))),
    ))
    .parse_next(input)?;
    let (second, nanosecond) = seconds.unwrap_or_default();
    Ok(Clock { hour, minute, second, nanosecond: nanosecond.unwrap_or_default() })
}

/// Abbreviations such as CST and IST name several zones each, so only UTC is read by name.
fn offset(input: &mut &str) -> Result<i32> {
    let utc = || alt(("utc", "gmt", "z"));
    let signed = || {
        let sign = alt(('+'.value(1), '-'.value(-1)));
        let minutes = preceded(opt(':'), two_digits.verify(|minutes| *minutes < 60));
        (sign, small.verify(|hours| *hours <= 14), opt(minutes)).map(
            |(sign, hours, minutes): (i32, i8, Option<i8>)| {
                sign * (i32::from(hours) * 3600 + i32::from(minutes.unwrap_or(0)) * 60)
            },
        )
    };
    // RFC 9557 adds the zone's name to an offset, which already fixes the instant.
    let zone_name = delimited('[', take_till(1.., [']', ' ']).verify(is_zone_name), ']');
    let forms = alt((
        preceded(utc(), opt(signed())).map(Option::unwrap_or_default),
        delimited('(', utc(), ')').value(0),
        terminated(signed(), opt(zone_name)),
    ));
    preceded(space0, forms).parse_next(input)
}

fn is_zone_name(name: &str) -> bool {
    name == "utc" || name.contains('/')
}

/// The place, from 1, of a name that is written out or cut to three letters or more.
fn name_in(names: &'static [&str]) -> impl FnMut(&mut &str) -> Result<i8> {
    move |input| {
        let place = |word: &str| {
            let mut names = names.iter().zip(1..);
            names.find(|(name, _)| word.len() >= 3 && name.starts_with(word)).map(|(_, at)| at)
        };
        terminated(alpha1.verify_map(place), opt('.')).parse_next(input)
    }
}

fn gap(input: &mut &str) -> Result<()> {
    alt(((',', space0).void(), space1.void())).parse_next(input)
}

fn year(input: &mut &str) -> Result<i16> {
    take_while(4, '0'..='9').parse_to().parse_next(input)
}

fn small(input: &mut &str) -> Result<i8> {
    take_while(1..=2, '0'..='9').parse_to().parse_next(input)
}

fn two_digits(input: &mut &str) -> Result<i8> {
    take_while(2, '0'..='9').parse_to().parse_next(input)
}

fn nanoseconds(input: &mut &str) -> Result<i32> {
    digit1.try_map(|digits: &str| format!("{digits:0<9.9}").parse()).parse_next(input)
}
