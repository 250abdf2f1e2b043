//! Which commands of a script ran, as far as its one status and its output can tell.

use base::shell::{Chain, Command, Join, Redirect, Script};

use super::outcome::{Certainty, Ending, MOST_COMPLAINTS};
use super::{Printed, Shell};
use crate::files::Flow;

impl Shell<'_, '_> {
    /// Gives what the script printed, if that is known.
    pub(super) fn script(
        &mut self,
        script: &Script,
        ending: Ending,
        most: Certainty,
    ) -> Flow<Option<Printed>> {
        let mut printed = Some(Printed::default());
        // After `set -e` or an `exit`, a failure may have ended the script anywhere.
        let may_stop = self.call.command.contains("set -e") || self.call.command.contains("exit");
        let mut most = most;
        for (chain, left) in script.iter().zip((0..script.len()).rev()) {
            let is_last = left == 0 && !chain.in_background;
            let next = self.chain(chain, if is_last { ending } else { Ending::Returned }, most)?;
            printed = printed.zip(next).map(|(mut all, next)| {
                all.bytes.extend(next.bytes);
                all.sources.extend(next.sources);
                Printed { doubt: all.doubt.or(next.doubt), ..all }
            });
            let may_have_failed = !self.is_dependable || !self.complaints.is_empty();
            if may_stop && may_have_failed && self.call.ending != Ending::Succeeded {
                most = most.min(Certainty::Maybe);
            }
        }
        Ok(printed)
    }

    fn chain(&mut self, chain: &Chain, ending: Ending, most: Certainty) -> Flow<Option<Printed>> {
        let has_failed = matches!(ending, Ending::Failed | Ending::NotFound);
        let has_choice = chain.links.iter().any(|link| link.0 == Join::Or);
        let confirmed = self.confirmed_links(chain).filter(|_| !has_choice).unwrap_or(0);
        // Whether all that came before in the chain has succeeded.
        let (mut so_far, mut printed) = (Certainty::Surely, None);
        let mut may_have_moved = false;
        for (at, (join, pipeline)) in chain.links.iter().enumerate() {
            let is_last = at + 1 == chain.links.len();
            let is_proven = (ending == Ending::Succeeded && !has_choice) || at < confirmed;
            let ran = match join {
                _ if is_proven => Certainty::Surely,
                Join::And => so_far,
                Join::Or if so_far == Certainty::Surely => Certainty::No,
                Join::Or => Certainty::Maybe,
            };
            let worked = match () {
                () if is_proven => Certainty::Surely,
                () if has_failed && is_last => Certainty::No,
                () if self.is_complained_of(pipeline) => Certainty::Maybe,
                () if has_failed || self.hides_errors(pipeline) => Certainty::Probably,
                () => Certainty::Surely,
            };
            if ran == Certainty::No
                || (ending == Ending::NotFound
                    && is_last
                    && pipeline.len() == 1
                    && self.is_not_found(pipeline))
            {
                continue;
            }
            let own_ending = if is_proven {
                Ending::Succeeded
            } else if is_last {
                ending
            } else {
                Ending::Returned
            };
            printed = None;
            let cwd = self.found.cwd.clone();
            for command in pipeline {
                let certainty = ran.min(worked).min(most);
                printed = match &command.subshell {
                    Some(script) => self.subshell(command, script, own_ending, ran.min(most))?,
                    None => self.command(command, printed, certainty)?,
                };
            }
            if pipeline.len() > 1 || chain.in_background {
                self.found.cwd.clone_from(&cwd);
            }
            may_have_moved |= self.found.cwd != cwd
                && (ran < Certainty::Surely
                    || self.call.output.contains("cd:")
                    || (!is_proven && self.hides_errors(pipeline)));
            // In a chain of `&&` alone, what follows a `cd` ran only if that did.
            if may_have_moved && has_choice {
                self.found.cwd = None;
            }
            so_far = if self.is_dependable { ran.min(worked) } else { Certainty::Maybe };
        }
        if may_have_moved {
            self.found.cwd = None;
        }
        Ok(printed.filter(|_| chain.links.len() == 1))
    }

    fn text_of(&self, command: &Command) -> &str {
        self.call.command.get(command.span.clone()).unwrap_or("")
    }

    /// How many links git's confirmation of a commit shows to have succeeded.
    fn confirmed_links(&self, chain: &Chain) -> Option<usize> {
        self.call.confirmed_commits().nth(self.commits_seen)?;
        let commits = |command: &Command| {
            let words: Vec<_> = self.text_of(command).split_whitespace().take(4).collect();
            words.first() == Some(&"git") && words.contains(&"commit")
        };
        Some(chain.links.iter().position(|link| link.1.iter().any(commits))? + 1)
    }

    fn is_complained_of(&self, pipeline: &[Command]) -> bool {
        let concerns =
            |command| self.complaints.iter().any(|it| it.may_concern(self.text_of(command)));
        self.complaints.len() > MOST_COMPLAINTS || pipeline.iter().any(concerns)
    }

    fn hides_errors(&self, pipeline: &[Command]) -> bool {
        let mut redirects = pipeline.iter().flat_map(|command| &command.redirects);
        redirects.any(|redirect| matches!(redirect, Redirect::Errors(_)))
    }

    fn is_not_found(&self, pipeline: &[Command]) -> bool {
        let name = pipeline.first().filter(|it| it.redirects.is_empty()).map(|it| self.text_of(it));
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
        ending: Ending,
        most: Certainty,
    ) -> Flow<Option<Printed>> {
        let printed = self.isolated(script, ending, most)?;
        (self.current, self.is_dependable) = (command.span.clone(), false);
        self.certainty = most.min(self.ceiling).min(Certainty::Probably);
        self.redirect(&command.redirects, printed)
    }

    /// Interprets a script whose `cd` and variables do not last.
    pub(super) fn isolated(
        &mut self,
        script: &Script,
        ending: Ending,
        most: Certainty,
    ) -> Flow<Option<Printed>> {
        let outer =
            (self.found.cwd.clone(), self.variables.clone(), self.current.clone(), self.certainty);
        let printed = self.script(script, ending, most)?;
        (self.found.cwd, self.variables, self.current, self.certainty) = outer;
        Ok(printed)
    }
}
