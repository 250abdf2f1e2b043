//! Works out which commands of a script ran, from the call's one exit status and its output.

use base::shell::{Chain, Command, Join, Redirect, Script};

use super::outcome::{CallStatus, Certainty, MAX_ERROR_LINES};
use super::{Shell, Stdout};
use crate::files::StepResult;

impl Shell<'_, '_> {
    /// Returns what the script printed, if that is known.
    pub(super) fn script(
        &mut self,
        script: &Script,
        call_status: CallStatus,
        limit: Certainty,
    ) -> StepResult<Option<Stdout>> {
        let mut printed = Some(Stdout::default());
        // After `set -e` or an `exit`, a failure may have ended the script anywhere.
        let may_stop = self.call.command.contains("set -e") || self.call.command.contains("exit");
        let mut limit = limit;
        for (chain, left) in script.iter().zip((0..script.len()).rev()) {
            let is_last = left == 0 && !chain.in_background;
            let next =
                self.chain(chain, if is_last { call_status } else { CallStatus::Returned }, limit)?;
            printed = printed.zip(next).map(|(mut all, next)| {
                all.bytes.extend(next.bytes);
                all.sources.extend(next.sources);
                Stdout { doubt: all.doubt.or(next.doubt), ..all }
            });
            let may_have_failed = !self.reports_failure || !self.error_lines.is_empty();
            if may_stop && may_have_failed && self.call.call_status != CallStatus::Succeeded {
                limit = limit.min(Certainty::Maybe);
            }
        }
        Ok(printed)
    }

    fn chain(
        &mut self,
        chain: &Chain,
        call_status: CallStatus,
        limit: Certainty,
    ) -> StepResult<Option<Stdout>> {
        let has_failed = matches!(call_status, CallStatus::Failed | CallStatus::NotFound);
        let has_or = chain.links.iter().any(|(join, _)| *join == Join::Or);
        let confirmed = if has_or { 0 } else { self.confirmed_links(chain).unwrap_or(0) };
        // How certain it is that every earlier link succeeded.
        let (mut earlier_succeeded, mut printed) = (Certainty::Surely, None);
        let mut may_have_moved = false;
        for (at, (join, pipeline)) in chain.links.iter().enumerate() {
            let is_last = at + 1 == chain.links.len();
            let is_proven = (call_status == CallStatus::Succeeded && !has_or) || at < confirmed;
            let ran = match join {
                _ if is_proven => Certainty::Surely,
                Join::And => earlier_succeeded,
                Join::Or if earlier_succeeded == Certainty::Surely => Certainty::No,
                Join::Or => Certainty::Maybe,
            };
            let succeeded = if is_proven {
                Certainty::Surely
            } else if has_failed && is_last {
                Certainty::No
            } else if self.has_error_line(pipeline) {
                Certainty::Maybe
            } else if has_failed || self.hides_errors(pipeline) {
                Certainty::Probably
            } else {
                Certainty::Surely
            };
            if ran == Certainty::No
                || (call_status == CallStatus::NotFound
                    && is_last
                    && pipeline.len() == 1
                    && self.is_not_found(pipeline))
            {
                continue;
            }
            let own_status = if is_proven {
                CallStatus::Succeeded
            } else if is_last {
                call_status
            } else {
                CallStatus::Returned
            };
            printed = None;
            let cwd = self.effects.cwd.clone();
            for command in pipeline {
                let certainty = ran.min(succeeded).min(limit);
                printed = match &command.subshell {
                    Some(script) => self.subshell(command, script, own_status, ran.min(limit))?,
                    None => self.command(command, printed, certainty)?,
                };
            }
            if pipeline.len() > 1 || chain.in_background {
                self.effects.cwd.clone_from(&cwd);
            }
            may_have_moved |= self.effects.cwd != cwd
                && (ran < Certainty::Surely
                    || self.call.output.contains("cd:")
                    || (!is_proven && self.hides_errors(pipeline)));
            // Without `||`, a command after a `cd` ran only if the `cd` succeeded, so its folder is
            // known.
            if may_have_moved && has_or {
                self.effects.cwd = None;
            }
            earlier_succeeded =
                if self.reports_failure { ran.min(succeeded) } else { Certainty::Maybe };
        }
        if may_have_moved {
            self.effects.cwd = None;
        }
        Ok(if chain.links.len() == 1 { printed } else { None })
    }

    fn text_of(&self, command: &Command) -> &str {
        self.call.command.get(command.span.clone()).unwrap_or("")
    }

    /// How many links must have succeeded, given that git confirmed a commit.
    fn confirmed_links(&self, chain: &Chain) -> Option<usize> {
        self.call.confirmed_commits().nth(self.commits_seen)?;
        let commits = |command: &Command| {
            let words: Vec<_> = self.text_of(command).split_whitespace().take(4).collect();
            words.first() == Some(&"git") && words.contains(&"commit")
        };
        Some(chain.links.iter().position(|(_, pipeline)| pipeline.iter().any(commits))? + 1)
    }

    fn has_error_line(&self, pipeline: &[Command]) -> bool {
        let concerns =
            |command| self.error_lines.iter().any(|line| line.may_concern(self.text_of(command)));
        self.error_lines.len() > MAX_ERROR_LINES || pipeline.iter().any(concerns)
    }

    fn hides_errors(&self, pipeline: &[Command]) -> bool {
        let mut redirects = pipeline.iter().flat_map(|command| &command.redirects);
        redirects.any(|redirect| matches!(redirect, Redirect::Errors(_)))
    }

    fn is_not_found(&self, pipeline: &[Command]) -> bool {
        let name = pipeline
            .first()
            .filter(|command| command.redirects.is_empty())
            .map(|command| self.text_of(command));
        name.and_then(|text| text.split(' ').next()).is_some_and(|name| {
            let signs = [
                format!("{name}: command not found"),
                format!("{name}: not found"),
                format!("not found: {name}"),
            ];
            signs.iter().any(|sign| self.call.output.contains(sign))
        })
    }

    fn subshell(
        &mut self,
        command: &Command,
        script: &Script,
        call_status: CallStatus,
        limit: Certainty,
    ) -> StepResult<Option<Stdout>> {
        let printed = self.isolated_script(script, call_status, limit)?;
        (self.current, self.reports_failure) = (command.span.clone(), false);
        self.certainty = limit.min(self.max_certainty).min(Certainty::Probably);
        self.redirect(&command.redirects, printed)
    }

    /// Interprets a script in a subshell, so its `cd` and variables do not last.
    pub(super) fn isolated_script(
        &mut self,
        script: &Script,
        call_status: CallStatus,
        limit: Certainty,
    ) -> StepResult<Option<Stdout>> {
        let outer = (
            self.effects.cwd.clone(),
            self.variables.clone(),
            self.current.clone(),
            self.certainty,
        );
        let printed = self.script(script, call_status, limit)?;
        (self.effects.cwd, self.variables, self.current, self.certainty) = outer;
        Ok(printed)
    }
}
