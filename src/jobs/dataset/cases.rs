//! A cases file: one JSON object a line, or a JSON array of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde_json::{Map, Value as Json};

use super::gold::Expectation;
use super::json_lines::{self, Parsed, take_name, take_text};
use super::table::Fields;
use super::{BadLine, Defaults, Entry, Origin, Porting};
use crate::check::Case;
use crate::check::options::Options;
use crate::engine::EngineKind;
use crate::support::error::{Error, Result};
use crate::support::text_file;

/// One line of a cases file. Other fields come back as metadata. Of those, `unanswerable` and `ordered` (true or
/// false) and `difficulty` also mean what they do in a gold file.
#[derive(JsonSchema)]
#[schemars(extend("anyOf" = [{"required": ["candidate_sql"]}, {"required": ["candidate_file"]}]))]
pub struct CaseLine {
    /// The query that is taken to be right, or a list of acceptable ones. An unanswerable question needs none.
    #[schemars(with = "Option<String>", extend("type" = ["string", "array", "null"], "items" = {"type": "string"}))]
    reference_sql: String,
    #[schemars(skip)]
    expectation: Expectation,
    /// The query to check.
    #[schemars(with = "Option<String>")]
    candidate_sql: String,
    /// The path of a file with the reference, relative to the cases file. It is read only if there is no `reference_sql`.
    #[schemars(with = "Option<Json>")]
    #[schemars(rename = "reference_file")]
    _reference_file: (),
    /// The same for the candidate.
    #[schemars(with = "Option<Json>")]
    #[schemars(rename = "candidate_file")]
    _candidate_file: (),
    /// The path of a script or a folder of migrations, or a list of them. It is read only if there is no `schema`.
    #[schemars(with = "Option<Json>")]
    schema_path: Vec<String>,
    /// Values for the reference's parameters: an object by their names, or a list by their positions.
    reference_params: Option<Json>,
    /// The same for the candidate.
    candidate_params: Option<Json>,
    /// The question that they answer.
    question: Option<String>,
    /// The database's name in the database folder.
    #[schemars(extend("type" = ["string", "number", "null"]))]
    db_id: Option<String>,
    /// The engine that runs the case, in place of the suite's. One that is not known stays metadata.
    #[schemars(with = "Option<Json>")]
    engine: Option<EngineKind>,
    /// A SQL script, which takes the place of any other database.
    schema: Option<String>,
    /// The engine that runs the candidate, to check a port. One that is not known stays metadata.
    #[schemars(with = "Option<Json>")]
    candidate_engine: Option<EngineKind>,
    /// The script of the candidate's own database. Without it, that engine runs the reference's script.
    candidate_schema: Option<String>,
    /// The path of a JSON Schema, relative to the cases file.
    constraints: Option<String>,
    /// The path of a file of assertions, relative to the cases file.
    assertions: Option<String>,
    /// Settings that take the place of the suite's.
    #[schemars(with = "Option<Options>")]
    options: Json,
    /// The case's name. The default is `line-N`.
    #[schemars(extend("type" = ["string", "number", "null"]))]
    case_id: Option<String>,
    #[serde(flatten)]
    metadata: Map<String, Json>,
}

impl CaseLine {
    fn of(case_id: Option<String>, mut fields: Map<String, Json>) -> Parsed<Self> {
        let listed = |value: Json| if let Json::Array(list) = value { list } else { vec![value] };
        let given = ["reference_sql", "references"].into_iter().filter_map(|name| fields.shift_remove(name));
        let references = Some(given.filter(|value| !value.is_null()).flat_map(listed).collect::<Json>());
        let (first, expectation) =
            Expectation::of(references.as_ref(), &Fields::of(fields.clone().into(), ""))?;
        let reference = first.ok_or("it has no reference_sql")?;
        let candidate = take_text(&mut fields, "candidate_sql")?.ok_or("it has no candidate_sql")?;
        Self::around(case_id, [reference, candidate], expectation, fields)
    }

    /// Reads all of a line but its queries.
    fn around(
        case_id: Option<String>,
        [reference_sql, candidate_sql]: [String; 2],
        expectation: Expectation,
        mut fields: Map<String, Json>,
    ) -> Parsed<Self> {
        Ok(Self {
            case_id,
            reference_sql,
            expectation,
            candidate_sql,
            _reference_file: (),
            _candidate_file: (),
            schema_path: take_schema_path(&mut fields)?,
            reference_params: fields.get("reference_params").cloned(),
            candidate_params: fields.get("candidate_params").cloned(),
            question: take_text(&mut fields, "question")?,
            db_id: take_name(&mut fields, "db_id")?,
            engine: take_engine(&mut fields, "engine"),
            candidate_engine: take_engine(&mut fields, "candidate_engine"),
            candidate_schema: take_text(&mut fields, "candidate_schema")?,
            schema: take_text(&mut fields, "schema")?,
            constraints: take_text(&mut fields, "constraints")?,
            assertions: take_text(&mut fields, "assertions")?,
            options: fields.shift_remove("options").unwrap_or_default(),
            metadata: fields,
        })
    }
}

fn take_schema_path(fields: &mut Map<String, Json>) -> Parsed<Vec<String>> {
    let given =
        fields.get("schema").is_none_or(Json::is_null).then(|| fields.shift_remove("schema_path")).flatten();
    let paths = match given {
        None | Some(Json::Null) => Ok(Vec::new()),
        Some(Json::String(only)) => Ok(vec![only]),
        Some(listed) => serde_json::from_value(listed),
    };
    paths.map_err(|_| "schema_path must be a path or a list of paths".to_owned())
}

fn take_engine(fields: &mut Map<String, Json>, name: &str) -> Option<EngineKind> {
    let named = fields.get(name).and_then(Json::as_str).and_then(EngineKind::named);
    named.inspect(|_| drop(fields.shift_remove(name)))
}

pub fn read_cases(path: &Path, defaults: &Defaults, porting: &Porting) -> Result<(Vec<Entry>, Vec<BadLine>)> {
    Ok(parse_cases(&read_lines(path)?, path.with_file_name(""), defaults, porting))
}

/// A line with `candidates` in place of a pair.
pub struct CandidatesLine {
    /// Its case has no queries.
    pub entry: Entry,
    pub queries: Vec<String>,
}

pub fn read_candidates(path: &Path, defaults: &Defaults) -> Result<(Vec<CandidatesLine>, Vec<BadLine>)> {
    let porting = &Porting::default();
    let mut reader = Reader { folder: path.with_file_name(""), defaults, porting, scripts: HashSet::new() };
    Ok(each_line(&read_lines(path)?, |line, case_id, mut fields| {
        let listed = fields.shift_remove("candidates").ok_or("it has no candidates")?;
        // A sample from which no query could be taken keeps its position.
        let listed: Vec<Option<String>> =
            serde_json::from_value(listed).map_err(|_| "candidates must be a list of queries")?;
        let ordered = Fields::of(fields.clone().into(), "").flag(&["ordered", "order_matters"])?;
        let given = CaseLine::around(
            case_id,
            Default::default(),
            Expectation { ordered, ..Expectation::default() },
            fields,
        )?;
        Ok(CandidatesLine {
            entry: reader.entry(line, given)?,
            queries: listed.into_iter().map(Option::unwrap_or_default).collect(),
        })
    }))
}

fn read_lines(path: &Path) -> Result<Vec<u8>> {
    let bytes = text_file::read_as_utf8(path)?;
    if json_lines::objects(&bytes).next().is_none() {
        return Err(Error::input(path.display(), "there is no case in it"));
    }
    Ok(bytes)
}

/// The paths in the lines start at `folder`.
pub fn parse_cases(
    bytes: &[u8],
    folder: PathBuf,
    defaults: &Defaults,
    porting: &Porting,
) -> (Vec<Entry>, Vec<BadLine>) {
    let mut reader = Reader { folder, defaults, porting, scripts: HashSet::new() };
    each_line(bytes, |line, case_id, mut fields| {
        let query_files = reader.read_queries(&mut fields)?;
        Ok(Entry { query_files, ..reader.entry(line, CaseLine::of(case_id, fields)?)? })
    })
}

/// `read` takes a line's number, its case's name and its other fields.
fn each_line<T>(
    bytes: &[u8],
    mut read: impl FnMut(usize, Option<String>, Map<String, Json>) -> Parsed<T>,
) -> (Vec<T>, Vec<BadLine>) {
    let (mut entries, mut bad_lines) = (Vec::new(), Vec::new());
    for (line, fields) in json_lines::objects(bytes) {
        let mut case_id = None;
        let entry = fields.and_then(|mut fields| {
            case_id = take_name(&mut fields, "case_id")?;
            read(line, case_id.clone(), fields)
        });
        match entry {
            Ok(entry) => entries.push(entry),
            Err(message) => bad_lines.push(BadLine { line, case_id, message }),
        }
    }
    (entries, bad_lines)
}

struct Reader<'a> {
    folder: PathBuf,
    defaults: &'a Defaults,
    porting: &'a Porting,
    /// Many cases have the same one.
    scripts: HashSet<Arc<str>>,
}

impl Reader<'_> {
    fn entry(&mut self, line: usize, given: CaseLine) -> Parsed<Entry> {
        let CaseLine { question, db_id, metadata, expectation, .. } = given;
        let difficulty = metadata.get("difficulty").and_then(Json::as_str).map(str::to_owned);
        let mut options = expectation.applied_to(self.options(given.options)?);
        options.reference_params = given.reference_params.unwrap_or(options.reference_params);
        options.candidate_params = given.candidate_params.unwrap_or(options.candidate_params);
        options.engine = given.engine.unwrap_or(options.engine);
        if options.engine == EngineKind::Sqlite && options.settings == self.defaults.options.settings {
            // They were meant for the cases on a server.
            options.settings.clear();
        }
        let scripts = given.schema_path.iter().map(|path| self.beside(path)).collect_vec();
        let origin = match given.schema {
            Some(script) => self.shared(script),
            None if let Some(own) = Origin::of_scripts(&scripts) => own,
            None => self.defaults.databases.origin(db_id.as_deref(), options.engine)?,
        };
        let own_script = given.candidate_schema.map(|own| self.shared(own));
        let porting = self.porting.with(given.candidate_engine, own_script);
        let origin = porting.origin(origin, options.engine, db_id.as_deref())?;
        let id = given.case_id.unwrap_or_else(|| format!("line-{line}"));
        let queries = [given.reference_sql, given.candidate_sql];
        let own_files = [given.constraints, given.assertions].map(|path| Some(self.beside(&path?)));
        let rules = self.defaults.rules.rules(origin.known_as(db_id.as_deref()).as_deref(), &own_files)?;
        let case = Case { id, queries, question, db_id, rules, metadata, bank: None };
        Ok(Entry {
            line,
            case,
            origin,
            query_files: Vec::new(),
            options,
            expectation,
            difficulty,
            system: None,
            had_fence: false,
            is_missing: false,
            is_audited: false,
        })
    }

    fn beside(&self, path: &str) -> PathBuf {
        text_file::inside(&self.folder, path)
    }

    /// Puts the text of each file that a line points to in its place, and returns those files.
    fn read_queries(&self, fields: &mut Map<String, Json>) -> Parsed<Vec<PathBuf>> {
        let mut files = Vec::new();
        for (text, file) in [("reference_sql", "reference_file"), ("candidate_sql", "candidate_file")] {
            let has_text = [text, if text == "reference_sql" { "references" } else { text }]
                .iter()
                .any(|own| fields.get(*own).is_some_and(|own| !own.is_null()));
            if !has_text && let Some(path) = take_text(fields, file)?.map(|path| self.beside(&path)) {
                fields.insert(
                    text.to_owned(),
                    text_file::read(&path).map_err(|error| error.to_string())?.into(),
                );
                files.push(path);
            }
        }
        Ok(files)
    }

    fn shared(&mut self, script: String) -> Origin {
        let shared = self.scripts.get(script.as_str()).cloned().unwrap_or_else(|| script.into());
        self.scripts.insert(shared.clone());
        Origin::Script(shared)
    }

    fn options(&self, own: Json) -> Parsed<Options> {
        let own = match own {
            Json::Null => return Ok(self.defaults.options.clone()),
            Json::Object(own) => own,
            _ => return Err("options must be an object".to_owned()),
        };
        if let Some(name) = ["engine_bin", "server"].into_iter().find(|name| own.contains_key(*name)) {
            return Err(format!("options: a case may not set {name}, which names a program or a host"));
        }
        let mut merged = serde_json::to_value(&self.defaults.options).map_err(|error| error.to_string())?;
        own.into_iter().for_each(|(name, value)| merged[name] = value);
        let mut options: Options =
            serde_json::from_value(merged).map_err(|error| format!("options: {error}"))?;
        // A case may deny more, but never less.
        options.deny = self.defaults.options.deny.iter().cloned().chain(options.deny).unique().collect();
        Ok(options.with_server_of(&self.defaults.options))
    }
}
