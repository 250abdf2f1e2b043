//! The declaration of a flag. Parsing, help and completion are derived from it.

/// What completion offers for a flag's value or for an operand.
#[derive(Clone, Copy)]
pub enum Completion {
    /// Nothing, so that the shell offers file names.
    Files,
    Words(&'static [&'static str]),
    Projects,
    Sessions,
    Adapters,
    Verbs,
}

#[derive(Clone, Copy)]
pub struct Flag {
    /// The name under which a program reads it. It differs from `name` if a verb renames the flag.
    pub(crate) id: &'static str,
    pub name: &'static str,
    pub(crate) alias: Option<&'static str>,
    /// The placeholder for its value, such as `N`. A switch has none.
    pub value: Option<&'static str>,
    pub(crate) help: &'static str,
    pub completion: Completion,
    pub is_repeatable: bool,
    pub(crate) is_common: bool,
}

/// Flags are listed in groups, so that several commands can share a group.
pub(crate) type Groups = &'static [&'static [Flag]];

impl Flag {
    pub(crate) const fn switch(name: &'static str, help: &'static str) -> Self {
        Self {
            id: name,
            name,
            alias: None,
            value: None,
            help,
            completion: Completion::Files,
            is_repeatable: false,
            is_common: false,
        }
    }

    pub(crate) const fn value(name: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { value: Some(value), ..Self::switch(name, help) }
    }

    pub(crate) const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(crate) const fn completes(self, completion: Completion) -> Self {
        Self { completion, ..self }
    }

    /// Every value counts, and not only the last.
    pub(crate) const fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    /// The same flag, for a command that takes only one value.
    pub(crate) const fn once(self) -> Self {
        Self { is_repeatable: false, ..self }
    }

    /// Most verbs take this flag, so their help names it without describing it.
    pub(crate) const fn common(self) -> Self {
        Self { is_common: true, ..self }
    }

    /// The same flag, with a description that fits one verb.
    pub(crate) const fn help(self, help: &'static str) -> Self {
        Self { help, is_common: false, ..self }
    }

    /// The same flag, which a verb offers under another name.
    pub(crate) const fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Whether `word` is its name or its alias.
    pub fn is_called(&self, word: &str) -> bool {
        self.name == word || self.alias == Some(word)
    }
}

impl PartialEq for Flag {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

pub(crate) fn flatten(groups: Groups) -> impl Iterator<Item = Flag> {
    groups.iter().copied().flatten().copied()
}
