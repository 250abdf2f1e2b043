//! insight.html: a project's charts on one page, with a model's narrative if there is one.

mod charts;

use std::io::{self, Read, Write};

use base::error::Result;
use jiff::civil::Date;
use records::figures::{DatedDecision, Figures, Share};
use records::summary::{Insight, Prose};

use super::missing_record;
use crate::{html, outline, words};
use charts::{Bar, Periods, bars, escaped_line, long_date, stacked_bar, sum};

const STYLE: &str = include_str!("insight.css");
const DECISIONS_UNFOLDED: usize = 8;
const PATH_WIDTH: usize = 46;
const STATUSES: [&str; 4] = ["made", "tentative", "rejected", "reversed"];
const SHADES: [&str; 5] = ["one", "two", "three", "four", "five"];

/// Reads a `figures` record, and an `insight` record if there is one.
pub fn write(input: impl Read, out: &mut impl Write) -> Result<()> {
    let (mut figures, mut insight) = (None::<Figures>, None::<Insight>);
    cli::each_record(input, |record| {
        match &*record.type_name {
            "figures" => figures = Some(record.parse()?),
            "insight" => insight = Some(record.parse()?),
            _ => {}
        }
        Ok(())
    })?;
    let figures = &figures.ok_or_else(|| missing_record("figures"))?;
    let narrative = insight.as_ref().map(|insight| &insight.prose);
    html::open_page(out, &format!("{}: insight", words::one_line(&figures.name)), STYLE)?;
    writeln!(out, "<main>")?;
    page_header(out, figures, narrative)?;
    tiles(out, figures)?;
    activity(out, figures)?;
    if let Some(prose) = narrative {
        narrative_sections(out, prose)?;
    }
    files(out, figures)?;
    commands(out, figures)?;
    tokens(out, figures)?;
    decisions(out, figures)?;
    writeln!(out, "<footer>Made by daybook. Every chart is counted from the sessions' own logs.")?;
    if let Some(prose) = narrative {
        let model = escaped_line(prose.model.as_deref().unwrap_or("a model"));
        writeln!(out, "The narrative was written by {model}.")?;
    }
    writeln!(out, "</footer></main>")?;
    Ok(html::close_page(out)?)
}

/// A titled panel. `title` and `caption` are HTML.
fn card<W: Write>(
    out: &mut W,
    class: &str,
    [title, caption]: [&str; 2],
    body: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(
        out,
        r#"<section class="card {class}"><h2>{title}</h2><p class="caption">{caption}</p>"#
    )?;
    body(out)?;
    writeln!(out, "</section>")
}

fn paragraphs(out: &mut impl Write, prose: &str) -> io::Result<()> {
    outline::paragraphs(prose)
        .iter()
        .try_for_each(|text| writeln!(out, "<p>{}</p>", escaped_line(text)))
}

fn page_header(
    out: &mut impl Write,
    figures: &Figures,
    narrative: Option<&Prose>,
) -> io::Result<()> {
    let ends = [figures.days.first(), figures.days.last()].into_iter().flatten();
    let mut ends: Vec<_> = ends.filter_map(|day| day.date.parse().ok()).map(long_date).collect();
    ends.dedup();
    let facts = [ends.join(" – "), escaped_line(&figures.agents.join(", "))];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    writeln!(out, r#"<header><p class="eyebrow">{}</p>"#, facts.join(" · "))?;
    writeln!(out, "<h1>{}</h1>", escaped_line(&figures.name))?;
    if let Some(prose) = narrative {
        writeln!(out, r#"<p class="headline">{}</p>"#, escaped_line(&prose.title))?;
        paragraphs(out, &prose.summary)?;
    }
    writeln!(out, "</header>")
}

fn tiles(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let active = match figures.active_seconds / 60 {
        minutes @ ..100 => format!("{minutes} min"),
        minutes => format!("{} h", words::thousands((minutes + 30) / 60)),
    };
    let [added, removed] = [figures.lines_added, figures.lines_removed].map(words::rounded);
    let tiles = [
        (
            "Sessions",
            words::thousands(figures.sessions),
            format!("{} summarized", figures.summarized),
        ),
        (
            "Prompts",
            words::thousands(figures.prompts),
            words::count(figures.days.len() as u64, "active day"),
        ),
        ("Active time", active, "breaks left out".to_owned()),
        (
            "Tool calls",
            words::thousands(figures.tool_calls),
            format!("{} commands", words::thousands(figures.commands_run)),
        ),
        (
            "Files changed",
            words::thousands(figures.files_changed),
            format!("<ins>+{added}</ins> <del>−{removed}</del> lines"),
        ),
        (
            "Tokens",
            words::rounded(figures.usage.total()),
            match figures.bill.cost_usd {
                Some(_) => format!("{} at list prices", escaped_line(&figures.bill.to_string())),
                None if figures.usage.total() > 0 => "unpriced".to_owned(),
                None => "none recorded".to_owned(),
            },
        ),
    ];
    writeln!(out, r#"<ul class="tiles">"#)?;
    for (name, value, note) in tiles {
        writeln!(out, "<li><span>{name}</span><b>{value}</b><small>{note}</small></li>")?;
    }
    writeln!(out, "</ul>")
}

fn activity(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let Some(periods) = Periods::of(&figures.days) else { return Ok(()) };
    let caption = format!("Prompts per {}", periods.unit());
    card(out, "major", ["Activity over time", &caption], |out| {
        periods.columns(out, "prompts", |day| day.prompts)
    })?;
    card(out, "minor", ["When the work happens", "Prompts by weekday and hour"], |out| {
        charts::heat_map(out, &figures.hours)
    })
}

fn narrative_sections(out: &mut impl Write, prose: &Prose) -> io::Result<()> {
    if prose.sections.is_empty() {
        return Ok(());
    }
    writeln!(out, r#"<section class="narrative">"#)?;
    for section in &prose.sections {
        writeln!(out, "<article><h2>{}</h2>", escaped_line(&section.heading))?;
        section.paragraphs.iter().try_for_each(|text| paragraphs(out, text))?;
        writeln!(out, "</article>")?;
    }
    writeln!(out, "</section>")
}

fn files(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let rows = figures.files.iter().map(|file| {
        let (folder, name) = file.path.split_at(file.path.rfind('/').map_or(0, |at| at + 1));
        let available_width = PATH_WIDTH.saturating_sub(words::width(name)).max(PATH_WIDTH / 5);
        let folder = words::truncate_front(folder, available_width);
        let [added, removed] = [file.added, file.removed].map(words::thousands);
        Bar {
            label: format!(
                "<code><q>{}</q><wbr>{}</code>",
                escaped_line(&folder),
                escaped_line(name)
            ),
            note: format!("<ins>+{added}</ins> <del>−{removed}</del> <b>{}</b>", file.changes),
            value: file.changes,
        }
    });
    let caption = if figures.files.is_empty() {
        "The logs record no change to a file."
    } else {
        "Lines added and removed, and the number of changes"
    };
    card(out, "", ["Files changed most", caption], |out| bars(out, "", &rows.collect::<Vec<_>>()))
}

fn commands(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let rows = figures.failing_commands.iter().map(|failing| Bar {
        label: format!("<code>{}</code>", escaped_line(&failing.command)),
        note: format!("<b>{}</b> of {}", failing.failures, words::thousands(failing.runs)),
        value: failing.failures,
    });
    let [failed, run] = [figures.commands_failed, figures.commands_run].map(words::thousands);
    let caption = format!("{failed} of {run} failed");
    card(out, "", ["Failing commands", &caption], |out| {
        bars(out, "failing", &rows.collect::<Vec<_>>())
    })
}

fn tokens(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let usage = figures.usage;
    let kinds = [
        ("cache reads", usage.cache_read_tokens),
        ("cache writes", usage.cache_write_tokens),
        ("input", usage.input_tokens),
        ("output", usage.output_tokens),
    ];
    let kinds = kinds.map(|(name, count)| Share { name: name.to_owned(), count });
    let shade = |at: usize, _: &str| SHADES[at.min(SHADES.len() - 1)];
    let periods = if usage.total() > 0 { Periods::of(&figures.days) } else { None };
    let caption = match &periods {
        Some(periods) => format!("Per {}, by kind and by model", periods.unit()),
        None if usage.total() > 0 => "By kind and by model".to_owned(),
        None => "The logs record no usage.".to_owned(),
    };
    card(out, "major", ["Tokens", &caption], |out| {
        periods.map_or(Ok(()), |periods| periods.columns(out, "tokens", |day| day.tokens))?;
        stacked_bar(out, &kinds, shade)?;
        stacked_bar(out, &figures.models, shade)
    })?;
    let rows = figures.tools.iter().take(8).map(|tool| Bar {
        label: escaped_line(&tool.name),
        note: format!("<b>{}</b>", words::thousands(tool.count)),
        value: tool.count,
    });
    let caption = if figures.tools.is_empty() { "No tool was called." } else { "Calls by tool" };
    card(out, "minor", ["Tools", caption], |out| bars(out, "", &rows.collect::<Vec<_>>()))
}

fn decisions(out: &mut impl Write, figures: &Figures) -> io::Result<()> {
    let total = sum(figures.statuses.iter().map(|status| status.count));
    let sessions = words::count(figures.summarized, "summarized session");
    let caption = match figures.summarized {
        0 => "<code>daybook process</code> finds what was decided in each session, and why.".into(),
        _ => format!("{} in {sessions}, newest first", words::count(total, "decision")),
    };
    card(out, "whole", ["Decisions", &caption], |out| {
        stacked_bar(out, &figures.statuses, |_, name| {
            STATUSES.into_iter().find(|status| *status == name).unwrap_or("five")
        })?;
        let (open, folded) =
            figures.decisions.split_at(figures.decisions.len().min(DECISIONS_UNFOLDED));
        decision_list(out, open)?;
        if !folded.is_empty() {
            writeln!(out, "<details><summary>{} earlier</summary>", folded.len())?;
            decision_list(out, folded)?;
            writeln!(out, "</details>")?;
        }
        Ok(())
    })
}

fn decision_list(out: &mut impl Write, decisions: &[DatedDecision]) -> io::Result<()> {
    writeln!(out, r#"<ol class="decisions">"#)?;
    for decision in decisions {
        let date =
            decision.date.as_deref().and_then(|date| date.parse::<Date>().ok()).map(long_date);
        let date = date.map(|date| format!(" · {date}")).unwrap_or_default();
        let unverified = if decision.verified { "" } else { " · <em>unverified</em>" };
        let (status, number) = (decision.status.name(), decision.number);
        write!(
            out,
            r#"<li><small><i class="{status}"></i>{status} · #{number}{date}{unverified}</small>"#
        )?;
        writeln!(
            out,
            "<h3>{}</h3><p>{}</p></li>",
            escaped_line(&decision.decision),
            escaped_line(&decision.reason)
        )?;
    }
    writeln!(out, "</ol>")
}
