//! Whether each registered MCP server can start, and reads this library.

use std::path::Path;

use base::files::is_executable;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, edit_command};
use crate::mcp::{Entry, LIBRARY_VARIABLE, Registration};
use crate::place;

const NAME: &str = "MCP";
const FIX: &str = "daybook install-mcp";

pub fn check(doctor: &mut Doctor) {
    let mut is_registered = false;
    for agent in agents::wiring::all() {
        match Registration::read(agent) {
            Ok(Registration { entry: Some(entry), .. }) if entry.is_daybook() => {
                is_registered = true;
                check_entry(doctor, agent.name, &entry);
            }
            Ok(_) => {}
            Err(why) => {
                let file = (agent.mcp.file)().unwrap_or_default();
                doctor.report(Warning, NAME, why.to_string(), &edit_command(&file));
            }
        }
    }
    if !is_registered {
        doctor.ok(NAME, format!("not registered; '{FIX}' lets agents search their past"));
    }
}

fn check_entry(doctor: &mut Doctor, agent: &str, entry: &Entry) {
    let (command, library) = (&entry.command, entry.env.get(LIBRARY_VARIABLE));
    if !is_executable(Path::new(command)) && place::on_path(command).is_none() {
        let message = format!("{agent} starts {command}, which does not exist");
        return doctor.report(Problem, NAME, message, FIX);
    }
    let is_this_library = match library {
        Some(library) => doctor.home.root() == Path::new(library),
        None => place::non_default_library(&doctor.home).is_none(),
    };
    if is_this_library {
        doctor.ok(NAME, format!("registered with {agent}"));
    } else {
        let library = library.map_or("the default one", String::as_str);
        doctor.report(Warning, NAME, format!("{agent} reads another library, {library}"), FIX);
    }
}
