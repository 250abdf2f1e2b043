//! Event streams. They are turned into timeline entries, which each format's `Layout` prints.

mod heading;
mod html;
pub mod markdown;
mod text;
mod window;

use base::error::Result;
use records::event::{Data, Header};
use records::line::Record;
use records::timeline::{Timeline, TimelineEntry};

use super::View;
use crate::clock::TimeLabels;
use crate::options::Options;
use crate::screen::Screen;

pub use heading::Heading;

/// How a format prints sessions and their entries.
pub trait Layout {
    fn session(&mut self, heading: &Heading, out: &mut Screen) -> Result<()>;

    fn entry(&mut self, entry: &TimelineEntry, time: &str, out: &mut Screen) -> Result<()>;

    fn finish(&mut self, _out: &mut Screen) -> Result<()> {
        Ok(())
    }
}

pub fn text(options: &Options) -> Box<dyn View> {
    let layout = text::Text::new(options);
    match options.at {
        Some(seq) => Events::boxed(window::Window::new(seq, layout), options),
        None => Events::boxed(layout, options),
    }
}

pub fn markdown(options: &Options) -> Box<dyn View> {
    Events::boxed(markdown::Markdown::default(), options)
}

pub fn html(options: &Options) -> Box<dyn View> {
    Events::boxed(html::Html::default(), options)
}

struct Events<L> {
    layout: L,
    timeline: Timeline,
    time_labels: TimeLabels,
    session_id: Option<String>,
    shows_all: bool,
    /// An event that is shown whatever its kind.
    wanted: Option<u64>,
}

impl<L: Layout + 'static> Events<L> {
    fn boxed(layout: L, options: &Options) -> Box<dyn View> {
        Box::new(Self {
            layout,
            timeline: Timeline::default(),
            time_labels: TimeLabels::default(),
            session_id: None,
            shows_all: options.all,
            wanted: options.at,
        })
    }

    fn begin(&mut self, id: &str, header: &Header, out: &mut Screen) -> Result<()> {
        self.flush_pending(out)?;
        self.timeline = Timeline::default();
        self.time_labels = TimeLabels::new(header, &out.clock);
        self.session_id = Some(id.to_owned());
        self.layout.session(&Heading::new(id, header, &out.clock), out)
    }

    fn print(&mut self, entry: &TimelineEntry, out: &mut Screen) -> Result<()> {
        if entry.kind.is_background() && !self.shows_all && self.wanted != Some(entry.seq) {
            return Ok(());
        }
        let time = self.time_labels.label(entry.timestamp.as_deref(), &out.clock);
        self.layout.entry(entry, &time, out)
    }
}

impl<L: Layout + 'static> View for Events<L> {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let Some(event) = record.event()? else { return Ok(()) };
        if let Data::Imported(header) = &event.data {
            self.begin(&event.session_id, header, out)?;
        } else if self.session_id.as_ref() != Some(&event.session_id) {
            // An earlier stage of the pipeline has removed the header.
            self.begin(&event.session_id, &Header::default(), out)?;
        }
        self.timeline.push(event).try_for_each(|entry| self.print(&entry, out))
    }

    fn flush_pending(&mut self, out: &mut Screen) -> Result<()> {
        self.timeline.finish().map_or(Ok(()), |entry| self.print(&entry, out))
    }

    fn finish(&mut self, out: &mut Screen) -> Result<()> {
        self.flush_pending(out)?;
        self.layout.finish(out)
    }
}
