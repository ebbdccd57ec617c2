//! A system's answers, lined up with the questions. What does not line up is an error, never a shifted score.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value as Json;

use super::gold::{DATABASE_NAMES, ID_NAMES, Question};
use super::json_lines::Parsed;
use super::layout::Reading;
use super::table::{Fields, Table, read_table};
use crate::jobs::completion::{self, FENCE};
use crate::support::error::{Error, Result};

const QUERY_NAMES: [&str; 18] = [
    "prediction",
    "predicted_sql",
    "pred_sql",
    "pred",
    "predict",
    "predicted",
    "predicted_query",
    "predict_sql",
    "predictions",
    "candidate_sql",
    "candidate",
    "generated_sql",
    "generated_query",
    "output",
    "response",
    "completion",
    "sql",
    "query",
];
const BIRD_SEPARATOR: &str = "----- bird -----";

#[derive(Clone)]
pub struct Prediction {
    pub sql: String,
    pub had_fence: bool,
    /// Whether it stands in for one that the file lacks.
    pub is_missing: bool,
    place: String,
    id: Option<String>,
    db_id: Option<String>,
}

/// What is inside the first Markdown fence, or before one that only closes. A fence inside a string is left alone.
pub fn unfenced(text: &str) -> Option<&str> {
    let is_outside_quotes = |&(at, _): &(usize, &str)| {
        let before = &text[..at];
        before.trim_end_matches([' ', '\t']).ends_with('\n') || before.matches('\'').count().is_multiple_of(2)
    };
    let (at, _) = text.match_indices(FENCE).find(is_outside_quotes)?;
    let rest = text[at..].trim_start_matches('`');
    let language = rest.split(char::is_whitespace).next().filter(|word| completion::is_language(word));
    let inside = rest[language.map_or(0, str::len)..].split(FENCE).next().unwrap_or("").trim();
    Some(if inside.is_empty() { text[..at].trim() } else { inside })
}

/// The query in a text that is taken to be one: its final answer if it has tags, and else itself without a fence.
pub fn answer_in(text: &str) -> String {
    match completion::is_tagged(text) {
        true => completion::sql_in(text).unwrap_or_default(),
        false => unfenced(text).unwrap_or(text).trim().to_owned(),
    }
}

impl Prediction {
    fn number(&self) -> Option<usize> {
        self.id.as_ref()?.parse().ok()
    }

    fn new(place: String, text: &str) -> Self {
        let (text, db_id) = text
            .rsplit_once(BIRD_SEPARATOR)
            .map_or((text, None), |(sql, db_id)| (sql, Some(db_id.trim().to_owned())));
        Self {
            sql: answer_in(text),
            had_fence: unfenced(text).is_some(),
            is_missing: false,
            place,
            id: None,
            db_id,
        }
    }

    /// A value that is no string is an empty prediction.
    fn from_fields(place: String, fields: Parsed<Fields>) -> Parsed<Self> {
        let read = fields.and_then(|fields| {
            let value = fields
                .get(&QUERY_NAMES)
                .ok_or("it has no prediction, under a name such as prediction or sql")?;
            let own = Self::new(place.clone(), value.as_str().unwrap_or(""));
            Ok(Self { id: fields.id(&ID_NAMES)?, db_id: fields.text(&DATABASE_NAMES)?.or(own.db_id), ..own })
        });
        read.map_err(|cause| format!("{place}: {cause}"))
    }
}

/// One for each question, in their order.
pub fn read_predictions(path: &Path, questions: &[Question], reading: &Reading) -> Result<Vec<Prediction>> {
    let listed = match read_table(path, reading.predictions_format.as_ref(), &QUERY_NAMES)? {
        Table::Entries(entries) => {
            entries.into_iter().map(|(place, fields)| Prediction::from_fields(place, fields)).collect()
        }
        Table::Keyed(object) => from_keys(object, questions),
        Table::Lines(lines) => from_lines(lines, questions),
    };
    listed
        .and_then(|listed| lined_up(listed, questions, reading.missing_as_wrong))
        .map_err(|cause| Error::input(path.display(), cause))
}

fn from_keys(object: serde_json::Map<String, Json>, questions: &[Question]) -> Parsed<Vec<Prediction>> {
    let keyed = |(key, value): (String, Json)| {
        let prediction =
            Prediction::from_fields(format!("key {key:?}"), Ok(Fields::of(value, QUERY_NAMES[0])))?;
        Ok(Prediction { id: Some(key), ..prediction })
    };
    let mut listed = object.into_iter().map(keyed).collect::<Parsed<Vec<_>>>()?;
    listed.sort_by_key(Prediction::number);
    if listed.iter().enumerate().all(|(at, prediction)| prediction.number() == Some(at)) {
        // Positions from 0 need no ids, unless the last ones are missing.
        let is_short = listed.len() < questions.len();
        for (at, prediction) in listed.iter_mut().enumerate() {
            prediction.id = is_short.then(|| questions[at].id.to_string());
        }
    }
    Ok(listed)
}

/// A blank line is an empty prediction, unless it lies past the last question or where the gold file has one too.
fn from_lines(lines: Vec<(usize, Parsed<String>)>, questions: &[Question]) -> Parsed<Vec<Prediction>> {
    let databases: HashSet<&str> =
        questions.iter().filter_map(|question| question.db_id.as_deref()).collect();
    let line = |(number, text): (usize, Parsed<String>)| {
        let text = text.map_err(|cause| format!("line {number}: {cause}"))?;
        let text = if databases.contains(text.trim()) { &text } else { text.trim_start() };
        let (sql, rest) = text.split_once('\t').unwrap_or((text, ""));
        // What follows a tab is ignored, but if it names a database, that shows whether the lines are in step.
        let db_id =
            rest.trim().rsplit('\t').next().filter(|last| databases.contains(last)).map(str::to_owned);
        Ok(Prediction { db_id, ..Prediction::new(format!("line {number}"), sql) })
    };
    let mut listed = lines.into_iter().map(line).collect::<Parsed<Vec<_>>>()?;
    // A file that has no blank lines between dialogues has just one line for each question.
    let written = listed.iter().rposition(|own| !own.sql.is_empty()).map_or(0, |last| last + 1);
    let last_row = questions.last().map_or(0, |last| last.row);
    let length = if written > questions.len() { last_row + 1 } else { questions.len() };
    while listed.len() > length && listed.pop_if(|last| last.sql.is_empty()).is_some() {}
    let rows: HashSet<usize> = questions.iter().map(|question| question.row).collect();
    let is_parted_alike =
        listed.iter().enumerate().all(|(row, own)| rows.contains(&row) || own.sql.is_empty());
    if listed.len() != questions.len() && is_parted_alike {
        listed = questions.iter().map_while(|question| listed.get(question.row).cloned()).collect();
    }
    Ok(listed)
}

/// Where an id is repeated, its uses are paired in their order.
fn by_id(listed: &[Prediction], questions: &[Question], may_lack: bool) -> Parsed<Vec<Prediction>> {
    let mut waiting = listed.iter().rev().into_group_map_by(|prediction| prediction.id.clone());
    let answer = |question: &Question| {
        let found = waiting.get_mut(&Some(question.id.to_string())).and_then(Vec::pop);
        let blank =
            || may_lack.then(|| Prediction { is_missing: true, ..Prediction::new(String::new(), "") });
        found
            .cloned()
            .or_else(blank)
            .ok_or_else(|| format!("it has no prediction for question {}", question.id))
    };
    let paired = questions.iter().map(answer).collect::<Parsed<_>>()?;
    let is_left = |prediction: &&Prediction| {
        waiting[&prediction.id].iter().any(|left| std::ptr::eq(*left, *prediction))
    };
    listed
        .iter()
        .find(is_left)
        .map_or(Ok(paired), |left| Err(format!("{}: no question is left for this id", left.place)))
}

/// Questions without ids are numbered from 0, and a file of predictions may count from 1.
fn count_from_zero(listed: &mut [Prediction], questions: usize, may_lack: bool) -> Parsed<()> {
    let numbers: Option<Vec<usize>> = listed.iter().map(Prediction::number).collect();
    let Some(numbers) = numbers.filter(|own| !own.is_empty() && !own.contains(&0)) else { return Ok(()) };
    if numbers.iter().max() == Some(&questions) {
        listed.iter_mut().zip(numbers).for_each(|(own, number)| own.id = Some((number - 1).to_string()));
    } else if may_lack && listed.len() < questions {
        return Err("its ids may count from 0 or from 1, since the first or the last is missing; give the questions ids".to_owned());
    }
    Ok(())
}

fn lined_up(mut listed: Vec<Prediction>, questions: &[Question], may_lack: bool) -> Parsed<Vec<Prediction>> {
    if !questions.iter().any(|question| question.has_own_id) {
        count_from_zero(&mut listed, questions.len(), may_lack)?;
    }
    let has_ids = listed.iter().any(|prediction| prediction.id.is_some());
    let listed = match has_ids.then(|| by_id(&listed, questions, may_lack)) {
        Some(Ok(paired)) => paired,
        Some(Err(cause))
            if listed.len() != questions.len() || questions.iter().any(|question| question.has_own_id) =>
        {
            let helps = by_id(&listed, questions, true).is_ok();
            let advice = if helps { "; --missing-as-wrong counts such questions as wrong" } else { "" };
            return Err(format!(
                "{cause} ({} predictions for {} questions){advice}",
                listed.len(),
                questions.len()
            ));
        }
        _ => listed,
    };
    let elsewhere = listed.iter().zip(questions).find_map(|(prediction, question)| {
        let (own, wanted) =
            prediction.db_id.as_ref().zip(question.db_id.as_ref()).filter(|(own, wanted)| own != wanted)?;
        Some(format!(
            "{} is for the database {own}, but question {} is on {wanted}",
            prediction.place, question.id
        ))
    });
    let unpaired = questions
        .get(listed.len())
        .map(|question| format!("question {} is the first without one", question.id));
    let unpaired =
        unpaired.or_else(|| Some(format!("{} is the first too many", listed.get(questions.len())?.place)));
    match (unpaired, elsewhere) {
        (Some(end), first) => Err(format!(
            "it has {} predictions for {} questions: {}",
            listed.len(),
            questions.len(),
            first.unwrap_or(end)
        )),
        (None, Some(cause)) => Err(cause),
        (None, None) => Ok(listed),
    }
}

#[cfg(test)]
mod tests {
    use super::unfenced;

    #[test]
    fn fences_are_taken_off_and_strings_are_kept() {
        for text in [
            "```sql\nSELECT 1\n```",
            "```SELECT 1```",
            "It's:\n```sqlite\nSELECT 1\n```\nDone.",
            "SELECT 1 ```",
            "```SQL SELECT 1",
            "```postgres\nSELECT 1\n```",
        ] {
            assert_eq!(unfenced(text), Some("SELECT 1"), "{text}");
        }
        assert_eq!(unfenced("SELECT '```sql x```', `a`"), None);
    }
}
