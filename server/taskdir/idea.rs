//! An idea file's fields.

use super::document::Document;
use super::{Fault, text};
use crate::server::core::limits;
use crate::server::core::names::TaskId;
use crate::server::core::tasks::{Idea, Phase};

pub fn read(id: &TaskId, path: &str, document: &Document) -> Result<Idea, Fault> {
    let mut score = 1.0;
    for name in ["impact", "feasibility", "alignment"] {
        score *= rating(document, name)?;
    }
    Ok(Idea {
        id: id.clone(),
        path: path.into(),
        title: document.title(id),
        score: score.round() as u32,
        phase: phase(document)?,
        body: text::lines(document.body, limits::BODY_BYTES),
    })
}

/// `8`, `7.5` or `8/10`.
fn rating(document: &Document, name: &str) -> Result<f64, Fault> {
    let rule = format!("an idea needs `{name}`, a number from 1 to 10");
    let field = document.decisive(name)?.ok_or_else(|| Fault::at(1, &rule))?;
    let word = field.value.word();
    let number = word.split_once('/').filter(|(_, scale)| scale.trim() == "10");
    (number.map_or(word.as_str(), |(number, _)| number).trim().replace(',', ".").parse().ok())
        .filter(|rating| (1.0..=10.0).contains(rating))
        .ok_or_else(|| field.fault(format!("{rule}, not {}", text::quoted(&word))))
}

fn phase(document: &Document) -> Result<Phase, Fault> {
    let Some(field) = document.decisive("phase")? else { return Ok(Phase::default()) };
    let word = field.word().unwrap_or_default();
    match text::keyword(&word).as_str() {
        "" | "research" | "research_note" => Ok(Phase::Research),
        "design" => Ok(Phase::Design),
        "prototype" => Ok(Phase::Prototype),
        "pr" | "pull_request" => Ok(Phase::Pr),
        "done" => Ok(Phase::Done),
        _ => Err(field.fault(format!(
            "unknown phase {}; write research, design, prototype, pr or done",
            text::quoted(&word)
        ))),
    }
}
