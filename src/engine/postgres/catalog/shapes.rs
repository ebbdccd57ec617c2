//! The shape of the values that each of the server's types takes.

use itertools::Itertools;

use super::listing::{Id, Listing, Type};
use crate::data::schema::{Shape, as_member};

/// A type's modifier counts the four bytes of a value's own header.
const HEADER: i32 = 4;

impl Listing {
    /// The type and then, if it is a domain, each that lies under it.
    pub fn layers(&self, id: Id) -> impl Iterator<Item = &Type> {
        std::iter::successors(self.type_of(id), |own| self.type_of(own.inner.filter(|_| own.kind == 'd')?))
    }

    pub fn shape(&self, id: Id, modifier: i32) -> Shape {
        let Some(own) = self.type_of(id) else { return Shape::Examples(Vec::new()) };
        match (own.kind, own.inner) {
            ('d', Some(base)) => self.shape(base, own.modifier),
            ('e', _) => Shape::Enum(own.labels.clone()),
            ('r', Some(element)) => Shape::Range(self.shape(element, -1).into()),
            ('m', _) => examples(&["{}"]),
            ('c', _) => {
                let fields = self
                    .columns_of(own.relation)
                    .iter()
                    .map(|own| self.shape(own.type_id, own.modifier))
                    .collect_vec();
                let row =
                    |nth| format!("({})", fields.iter().map(|field| as_member(&field.plain(nth))).join(","));
                Shape::Examples(vec![
                    row(0),
                    row(1),
                    row(2),
                    format!("({})", ",".repeat(fields.len().saturating_sub(1))),
                ])
            }
            (_, Some(element)) => Shape::Array(self.shape(element, modifier).into()),
            _ => named(&own.name, modifier),
        }
    }
}

fn examples(texts: &[&str]) -> Shape {
    Shape::Examples(texts.iter().map(|&text| text.to_owned()).collect())
}

fn named(name: &str, modifier: i32) -> Shape {
    let size = Some(modifier - HEADER).filter(|size| *size >= 0);
    let text = |length: Option<i32>| Shape::Text {
        length: length.map(|length| length as usize),
        is_padded: name == "bpchar",
        ignores_case: name == "citext",
    };
    match name {
        "int2" => Shape::Integer { bits: 16 },
        "int4" | "oid" => Shape::Integer { bits: 32 },
        "int8" => Shape::Integer { bits: 64 },
        // The digits are in the upper half, and the scale is the lowest eleven bits with their sign.
        "numeric" => Shape::Decimal(size.map(|size| (size >> 16, (size << 21) >> 21))),
        "money" => Shape::Decimal(Some((17, 2))),
        "float4" => Shape::Single,
        "float8" => Shape::Double,
        "bool" => Shape::Boolean,
        "text" | "varchar" | "bpchar" | "citext" | "name" => text(size),
        "char" => text(Some(1)),
        "bytea" => Shape::Bytes,
        "date" => Shape::Date,
        "timestamp" | "timestamptz" => Shape::Timestamp { has_fraction: modifier != 0 },
        "time" | "timetz" => Shape::Time,
        "interval" => Shape::Interval,
        "uuid" => Shape::Uuid,
        "json" | "jsonb" => Shape::Json,
        "bit" | "varbit" => {
            let width = modifier.clamp(1, 1 << 10) as usize;
            Shape::Examples((0..1 << width.min(3)).map(|bits| format!("{bits:0width$b}")).collect())
        }
        "inet" => examples(&["10.0.0.1", "10.0.0.2", "192.168.0.1", "10.0.0.1/8", "::1"]),
        "cidr" => examples(&["10.0.0.0/8", "10.0.0.0/24", "192.168.0.0/16", "10.0.0.1/32"]),
        "macaddr" | "macaddr8" => examples(&["00:00:00:00:00:01", "00:00:00:00:00:02", "00:00:00:00:00:03"]),
        "point" => examples(&["(0,0)", "(1,1)", "(3,4)", "(-1,2)"]),
        "box" | "lseg" | "line" | "path" | "polygon" => {
            examples(&["((0,0),(1,1))", "((0,0),(2,3))", "((5,5),(6,7))"])
        }
        "circle" => examples(&["<(0,0),1>", "<(3,4),2>"]),
        "xml" => examples(&["<a/>", "<b/>", "<a>1</a>"]),
        "hstore" => examples(&["a=>1", "a=>2", "b=>1", "a=>NULL", ""]),
        "ltree" => examples(&["a", "b", "a.b", "a.b.c"]),
        "tsvector" | "tsquery" => examples(&["a", "b", "c"]),
        "pg_lsn" => examples(&["0/1", "0/2", "0/3"]),
        _ => examples(&["1", "2", "3"]),
    }
}
