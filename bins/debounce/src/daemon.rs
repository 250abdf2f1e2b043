//! The daemon's main loop.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use base::error::Result;
use base::files::is_held;
use jiff::Timestamp;
use library::config::Config;
use library::daemon::LAUNCHD_LABEL_VARIABLE;
use library::home::Home;
use library::journal::Follower;
use records::setup::ProcessingMode;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::job::{Job, JobCommand};
use crate::log::Log;
use crate::pid_file::PidFile;
use crate::schedule::{Intervals, Schedule};

pub const IDLE_MESSAGE: &str =
    "idle, since processing_mode is foreground; 'daybook install-daemon' changes that";

struct Daemon<'a> {
    home: &'a Home,
    job_command: JobCommand,
    log: Log,
    journal: Follower,
    /// The transcripts that hooks have named since the last run, and their sizes when last seen.
    transcripts: HashMap<String, Option<u64>>,
    began: Instant,
    schedule: Schedule,
    intervals: Intervals,
    job: Option<Job>,
    /// What the log last said that the daemon is waiting for.
    state: String,
}

pub fn run(home: &Home, command: &[OsString]) -> Result<u8> {
    let signals = signals()?;
    let Some(pid_file) = PidFile::take(home)? else {
        cli::say("a daemon is already running for this library; see 'daybook daemon --status'");
        // launchd starts a job again after any other status than 0.
        let label = std::env::var(LAUNCHD_LABEL_VARIABLE).unwrap_or_default();
        return Ok(if label.starts_with("daybook") { cli::SUCCESS } else { cli::FAILURE });
    };
    let config = Config::load(home).unwrap_or_default();
    let mut daemon = Daemon {
        home,
        job_command: JobCommand::new(command)?,
        log: Log::new(home, &config),
        journal: Follower::new(home),
        transcripts: HashMap::new(),
        began: Instant::now(),
        schedule: Schedule::default(),
        intervals: Intervals::of(&config),
        job: None,
        state: String::new(),
    };
    daemon.log.say(format_args!("started as process {}", std::process::id()));
    daemon.read_journal(true);
    let reason = loop {
        if !pid_file.is_in_place() {
            break "its pid file was replaced or removed".to_owned();
        }
        daemon.tick();
        match signals.recv_timeout(Duration::from_secs_f64(daemon.intervals.poll)) {
            Ok(SIGCHLD) | Err(_) => {}
            Ok(signal) => break format!("signal {signal}"),
        }
    };
    // The job is stopped before the lock is released, so that it cannot overlap the next daemon's.
    daemon.job = None;
    daemon.log.say(format_args!("stopped: {reason}"));
    Ok(cli::SUCCESS)
}

fn signals() -> Result<Receiver<i32>> {
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP, SIGCHLD])?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    Ok(receiver)
}

fn size(path: &str) -> Option<u64> {
    std::fs::metadata(path).ok().map(|metadata| metadata.len())
}

impl Daemon<'_> {
    fn now(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn tick(&mut self) {
        if let Some(status) = self.job.as_mut().and_then(Job::status) {
            self.job = None;
            self.ended((!status.success()).then(|| status.to_string()));
        }
        self.read_journal(false);
        self.watch_transcripts();
        let config = match Config::load(self.home) {
            Ok(config) => config,
            Err(error) => return self.log_state(format!("idle: {error}")),
        };
        self.intervals = Intervals::of(&config);
        if config.processing_mode == ProcessingMode::Foreground {
            // Exiting would only make the service manager start another.
            self.job = None;
            self.transcripts.clear();
            return self.log_state(IDLE_MESSAGE.to_owned());
        }
        if self.job.is_some() || !self.schedule.is_due(self.now(), self.intervals) {
            return self.log_state("following the journal".to_owned());
        }
        if is_held(&self.home.processing_lock()) {
            return self.log_state("waiting for another 'daybook process' to finish".to_owned());
        }
        self.log.say("all is quiet: running");
        self.schedule.began();
        self.transcripts.clear();
        match Job::start(&self.job_command, self.home, &config) {
            Ok(job) => self.job = Some(job),
            Err(error) => self.ended(Some(error.to_string())),
        }
    }

    /// The wall clock can jump, so it dates only the entries from before the daemon started.
    fn read_journal(&mut self, is_catching_up: bool) {
        let entries = self.journal.poll().unwrap_or_default();
        let Some(latest) = entries.last() else { return };
        for path in entries.iter().filter_map(|entry| entry.transcript.as_ref()) {
            self.transcripts.entry(path.clone()).or_insert_with(|| size(path));
        }
        let age = match latest.time() {
            Some(time) if is_catching_up => Timestamp::now().duration_since(time).as_secs_f64(),
            _ => 0.0,
        };
        self.schedule.record_activity(self.now() - age.max(0.0));
    }

    /// No hook fires during a long turn, but its transcript grows.
    fn watch_transcripts(&mut self) {
        let now = self.now();
        for (path, seen) in &mut self.transcripts {
            let size = size(path);
            if std::mem::replace(seen, size) != size {
                self.schedule.record_activity(now);
            }
        }
    }

    fn ended(&mut self, failure: Option<String>) {
        self.schedule.ended(self.now(), failure.is_none());
        let Some(why) = failure else { return self.log.say("the run finished") };
        let wait = self.schedule.backoff(self.intervals);
        self.log.say(format_args!("the run failed ({why}); the next is in {wait:.0} s or more"));
    }

    fn log_state(&mut self, state: String) {
        if self.state != state {
            self.log.say(&state);
            self.state = state;
        }
    }
}
