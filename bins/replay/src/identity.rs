//! The name and address with which the person commits.

use std::path::Path;
use std::process::Command;

use base::error::{Error, Result};
use base::paths::user_home;

use crate::paths::{self, Roots};

/// A setting as git would have given it in the project: from a surviving repository, from a config
/// that is included for the project's folder, or from the person's own config.
pub fn setting(key: &str, roots: &Roots, base: Option<&Path>) -> Result<Option<String>> {
    let global = git_config(Path::new("/"), &["--get", key])?;
    let survivor = roots.iter().map(Path::new).find(|root| root.join(".git").exists());
    if let Some(root) = survivor {
        return Ok(git_config(root, &["--get", key])?.or(global));
    }
    let mut found = None;
    for file in included_for(roots)? {
        found =
            git_config(Path::new("/"), &["--includes", "--file", &file, "--get", key])?.or(found);
    }
    match base.filter(|base| found.is_none() && base.join(".git").exists()) {
        Some(base) => Ok(git_config(base, &["--get", key])?.or(global)),
        None => Ok(found.or(global)),
    }
}

/// The files that `includeIf "gitdir:…"` names for a root. Git evaluates that only in a repository.
fn included_for(roots: &Roots) -> Result<Vec<String>> {
    let query = [
        "--show-origin",
        "-z",
        "--type=path",
        "--get-regexp",
        r"^includeif\.gitdir(/i)?:.*\.path$",
    ];
    let listed = git_config(Path::new("/"), &query)?.unwrap_or_default();
    let fields: Vec<&str> = listed.split('\0').collect();
    let included = |[origin, setting]: &[&str; 2]| {
        let (name, file) = setting.split_once('\n')?;
        let (kind, pattern) = name.strip_suffix(".path")?.split_once(':')?;
        let mut pattern = match pattern.strip_prefix("~/") {
            Some(rest) => paths::join(user_home()?.to_str()?, rest),
            None if pattern.starts_with('/') => pattern.to_owned(),
            None => format!("**/{pattern}"),
        };
        if pattern.ends_with('/') {
            pattern.push_str("**");
        }
        let fold = |text: String| if kind.ends_with("/i") { text.to_lowercase() } else { text };
        let pattern = paths::glob(&fold(pattern))?;
        let applies = roots.iter().any(|root| pattern.is_match(&fold(format!("{root}/.git"))));
        let file = Path::new(origin.strip_prefix("file:")?).parent()?.join(file);
        applies.then(|| file.to_string_lossy().into_owned())
    };
    Ok(fields.as_chunks().0.iter().filter_map(included).collect())
}

fn git_config(folder: &Path, args: &[&str]) -> Result<Option<String>> {
    let output = Command::new("git").arg("config").args(args).current_dir(folder).output();
    let output = output
        .map_err(|why| Error::new(format!("--commits needs git, which does not start: {why}")))?;
    let value = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    Ok((!value.is_empty()).then_some(value))
}
