//! The ratios that a run comes to, beside what they should be.

use serde_json::{Map, Value};

use crate::support::print_table;

#[derive(Clone, Copy)]
pub enum Aim {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Default)]
pub struct Goals(Vec<(&'static str, f64, Aim)>);

impl Goals {
    pub fn note(&mut self, name: &'static str, reached: f64, aim: Aim) {
        self.0.push((name, reached, aim));
    }

    pub fn print(&self) {
        let row = |&(name, reached, aim): &(&str, f64, Aim)| {
            let (aim, met) = match aim {
                Aim::AtLeast(least) => (format!("at least {least}"), reached >= least),
                Aim::AtMost(most) => (format!("at most {most}"), reached <= most),
            };
            vec![name.into(), format!("{reached:.2}"), aim, if met { "yes" } else { "no" }.into()]
        };
        print_table(&["goal", "reached", "aim", "met"], self.0.iter().map(row));
    }

    pub fn json(&self) -> Value {
        let rounded = |value: f64| ((value * 1e3).round() / 1e3).into();
        let fields = self.0.iter().map(|&(name, reached, _)| (name.into(), rounded(reached)));
        Map::from_iter(fields).into()
    }
}
