//! Whether the mode, the service and the daemon agree; the locks; and what was spent.

use base::files::{is_executable, is_held};
use library::config::Config;
use library::daemon::daemon_pid;
use library::marks::{self, Spending};
use records::setup::ProcessingMode::{Background, Foreground};
use records::setup::Spent;
use records::setup::Status::{Problem, Warning};

use super::{Doctor, quoted};
use crate::report::count;
use crate::service::{Service, environment};

const NAME: &str = "mode";
const TURN_ON: &str = "daybook install-daemon";
const TURN_OFF: &str = "daybook uninstall-daemon";

pub fn check(doctor: &mut Doctor) {
    doctor.checkup.daemon_pid = daemon_pid(&doctor.home);
    match Service::of(&doctor.home) {
        Ok(service) => check_drift(doctor, &service),
        Err(why) => doctor.report(Warning, NAME, why.to_string(), "unset DAYBOOK_SERVICE_MANAGER"),
    }
    check_locks(doctor);
}

fn check_drift(doctor: &mut Doctor, service: &Service) {
    let Some(mode) = doctor.checkup.mode else { return };
    let (file, is_running) = (service.file.display(), doctor.checkup.daemon_pid.is_some());
    let lost_program = service.program().filter(|program| !is_executable(program));
    let (drift, fix) = match (mode, service.is_installed(), is_running, lost_program) {
        (Foreground, false, false, _) => {
            return doctor.ok(NAME, "foreground: tokens are spent only when you ask");
        }
        (Foreground, true, ..) => (format!("foreground, but {file} is installed"), TURN_OFF),
        (Foreground, ..) => ("foreground, but a daemon is running".to_owned(), TURN_OFF),
        (Background, _, _, Some(program)) => {
            (format!("the service starts {}, which is not there", program.display()), TURN_ON)
        }
        (Background, true, true, _) => {
            doctor.ok(NAME, format!("background, with the daemon running from {file}"));
            return check_variables(doctor, service);
        }
        (Background, true, false, _) => {
            let log = doctor.home.daemon_log();
            (format!("background, but the daemon is not running; see {}", log.display()), TURN_ON)
        }
        (Background, false, true, _) => {
            let message = "background, but no service restarts the daemon: only a new session does";
            return doctor.report(Warning, NAME, message, TURN_ON);
        }
        (Background, false, false, _) => {
            ("background, but there is no service and no daemon".to_owned(), TURN_ON)
        }
    };
    doctor.report(Problem, NAME, format!("drift: {drift}"), fix);
}

fn check_variables(doctor: &mut Doctor, service: &Service) {
    let now = environment::capture(&doctor.home).unwrap_or_default();
    let is_agent_home =
        |name: &str| agents::known_agents().iter().any(|agent| agent.home_variable() == Some(name));
    for (name, value) in &now {
        let matters = is_agent_home(name) || environment::is_routing(name);
        if matters && service.variable(name).as_ref() != Some(value) {
            let message = format!("{name} is {value} here, but not in the service");
            doctor.report(Warning, NAME, message, TURN_ON);
        }
    }
}

/// A flock ends with its process, so a held lock is in use and cannot be stale.
fn check_locks(doctor: &mut Doctor) {
    let home = &doctor.home;
    let daemon = doctor.checkup.daemon_pid.map(|pid| format!("the daemon (process {pid})"));
    let process = is_held(&home.processing_lock()).then(|| "a run of process".to_owned());
    let import = is_held(&home.store_lock()).then(|| "an import".to_owned());
    match [daemon, process, import].into_iter().flatten().collect::<Vec<_>>().join(", ") {
        holders if holders.is_empty() => doctor.ok("locks", "all free"),
        holders => doctor.ok("locks", format!("held by {holders}")),
    }
}

pub fn check_spending(doctor: &mut Doctor, config: &Config) {
    let spending = match Spending::today(&doctor.home) {
        Ok(spending) => spending,
        Err(why) => {
            let fix = format!("rm {}", quoted(&doctor.home.spending_file()));
            return doctor.report(Problem, "today", why.to_string(), &fix);
        }
    };
    let Spending { total, unattended, pause, .. } = spending;
    doctor.checkup.today = Some(Spent { calls: total.calls, cost: total.usd });
    let mut message = format!("{}, ${:.2}", count(total.calls, "model call"), total.usd);
    if config.processing_mode == Background || unattended.calls > 0 {
        let calls = config.max_calls_per_day.map(|cap| format!(" of {cap}")).unwrap_or_default();
        let cost = config.max_cost_per_day.map(|cap| format!(" of ${cap:.2}")).unwrap_or_default();
        message +=
            &format!("; unattended: {}{calls}, ${:.2}{cost}", unattended.calls, unattended.usd);
    }
    doctor.ok("today", message);
    if let Some(pause) = pause.filter(marks::Pause::is_in_force) {
        let message = format!("unattended work is paused: {}", pause.reason);
        doctor.report(Warning, "today", message, "daybook process --limit 1");
    }
}
