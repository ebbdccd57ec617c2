//! A suite's report with every case whole, though a long run holds most of them only in outline.

use std::borrow::Cow;
use std::io;

use itertools::Itertools;
use serde::ser::{Error as _, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};

use super::Journal;
use crate::jobs::suite::{SuiteCase, SuiteReport};

#[derive(Clone, Copy)]
pub struct Whole<'a> {
    pub report: &'a SuiteReport,
    /// It has the details of the cases that are outlines.
    pub journal: Option<&'a Journal>,
}

impl<'a> Whole<'a> {
    fn case(self, held: &'a SuiteCase) -> io::Result<Cow<'a, SuiteCase>> {
        self.journal.map_or(Ok(Cow::Borrowed(held)), |journal| journal.whole(held))
    }

    pub fn fixture(self, case: &SuiteCase) -> io::Result<Option<String>> {
        match (case.fixture_sql(), self.journal) {
            (None, Some(journal)) if case.fixture.is_some() => journal.fixture(case),
            (own, _) => Ok(own.map(str::to_owned)),
        }
    }

    pub fn by_rank(self) -> impl Iterator<Item = io::Result<Cow<'a, SuiteCase>>> {
        self.report.cases.iter().map(move |held| self.case(held))
    }

    pub fn by_line(self) -> impl Iterator<Item = io::Result<Cow<'a, SuiteCase>>> {
        self.report.cases.iter().sorted_by_key(|held| held.line).map(move |held| self.case(held))
    }
}

struct Cases<'a>(Whole<'a>);

impl Serialize for Cases<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(self.0.report.cases.len()))?;
        for case in self.0.by_rank() {
            list.serialize_element(&case.map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let SuiteReport { schema_version, run, summary, bad_lines, warnings, cases: _, timing } = self.report;
        let mut fields = out.serialize_struct("SuiteReport", 7)?;
        fields.serialize_field("schema_version", schema_version)?;
        fields.serialize_field("run", run)?;
        fields.serialize_field("summary", summary)?;
        fields.serialize_field("bad_lines", bad_lines)?;
        fields.serialize_field("warnings", warnings)?;
        fields.serialize_field("cases", &Cases(*self))?;
        fields.serialize_field("timing", timing)?;
        fields.end()
    }
}
