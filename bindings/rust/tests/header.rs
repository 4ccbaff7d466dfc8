//! Restates `sys.rs` in C, and lets the C compiler compare it with the header.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

const SYS: &str = include_str!("../src/sys.rs");
const HEADER: &str = include_str!("../../../include/fwdprop.h");

fn c_type(rust: &str) -> String {
    let rust = rust.trim();
    if let Some(target) = rust.strip_prefix("*const ") {
        return c_type(target) + " const *";
    }
    if let Some(target) = rust.strip_prefix("*mut ") {
        return c_type(target) + " *";
    }
    match rust {
        "" | "c_void" => "void",
        "c_char" => "char",
        "c_int" => "int",
        "c_uint" => "unsigned",
        "f32" => "float",
        "f64" => "double",
        "i32" => "int32_t",
        "i64" => "int64_t",
        "isize" => "ptrdiff_t",
        "usize" => "size_t",
        "ArrowSchema" => "struct ArrowSchema",
        "ArrowArray" => "struct ArrowArray",
        named => named,
    }
    .to_string()
}

/// The text between each `start` in sys.rs and the next semicolon.
fn items(start: &'static str) -> impl Iterator<Item = &'static str> {
    SYS.split(start).skip(1).map(|rest| rest.split_once(';').unwrap().0)
}

fn prototype(item: &str) -> String {
    let (name, rest) = item.split_once('(').unwrap();
    let (parameters, result) = rest.split_once(')').unwrap();
    let types: Vec<_> = parameters
        .split(',')
        .filter_map(|one| one.split_once(':'))
        .map(|(_, rust)| c_type(rust))
        .collect();
    let types = if types.is_empty() { "void".into() } else { types.join(", ") };
    format!("{} {name}({types});\n", c_type(&result.replace("->", "")))
}

#[test]
fn declarations_agree_with_the_header() {
    let mut source = HEADER.to_string();
    source.extend(items("pub fn ").map(prototype));
    for item in items("pub const ") {
        let (name, value) = (item.split_once(':').unwrap().0, item.split_once('=').unwrap().1);
        source += &format!("_Static_assert({name} == {value}, \"\");\n");
    }
    for item in items("pub type ") {
        let (name, rust) = item.split_once('=').unwrap();
        source += &format!("_Static_assert(sizeof({name}) == sizeof({}), \"\");\n", c_type(rust));
    }
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-Werror", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}

#[test]
fn no_name_is_missing_or_extra() {
    let names_before = |text: &'static str, ending: &str| -> BTreeSet<&str> {
        text.match_indices(ending)
            .filter_map(|(end, _)| text[..end].rsplit([' ', '*', '(']).next())
            .filter(|name| name.starts_with("fp_") || name.starts_with("FWDPROP_"))
            .collect()
    };
    assert_eq!(names_before(SYS, "("), names_before(HEADER, "("));
    assert_eq!(names_before(SYS, ": "), names_before(HEADER, " = "));
}

#[test]
fn the_crate_has_the_library_version() {
    assert_eq!(fwdprop::version(), env!("CARGO_PKG_VERSION"));
}
