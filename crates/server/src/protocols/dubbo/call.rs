//! The body of a request.

use super::hessian::{Malformed, Reader, Value};

/// As many as the longest `makeId` has.
const MAX_ARGUMENTS: usize = 6;
const OBJECT: &[u8] = b"Ljava/lang/Object;";
const GENERIC: &[u8] = b"Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;";

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Call<'a> {
    pub(crate) service: &'a [u8],
    /// For a generic call, the method that it names.
    pub(crate) method: &'a [u8],
    pub(crate) form: Form<'a>,
    pub(crate) token: Option<&'a [u8]>,
    arguments: [i64; MAX_ARGUMENTS],
    /// `None` if they are not a few `long`s, so that no method takes them.
    argument_count: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form<'a> {
    Typed,
    /// With the attachment `generic`, which says how objects are written.
    Generic(&'a [u8]),
    /// With the bytes of its argument. Nothing before it can be referred to, so they can be sent
    /// back as they are.
    Echo(&'a [u8]),
}

impl<'a> Call<'a> {
    pub(crate) fn parse(body: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(body);
        reader.text("Dubbo's version")?;
        let service = reader.text("the service's name")?;
        reader.text("the service's version")?;
        let mut call = Self {
            service,
            method: reader.text("the method's name")?,
            form: Form::Typed,
            token: None,
            arguments: [0; MAX_ARGUMENTS],
            argument_count: Some(0),
        };
        match (call.method, reader.text("the parameters' types")?) {
            (b"$echo", OBJECT) => call.form = Form::Echo(reader.encoded()?),
            (b"$invoke" | b"$invokeAsync", GENERIC) => call.read_generic(&mut reader)?,
            (_, types) => call.read_typed(types, &mut reader)?,
        }
        if !reader.is_empty() {
            reader.map(|key, value| call.attach(key, value))?;
        }
        Ok(call)
    }

    pub(crate) fn arguments(&self) -> Option<&[i64]> {
        Some(&self.arguments[..self.argument_count?])
    }

    /// `types` is a JVM's descriptor, in which `J` is `long`.
    fn read_typed(&mut self, types: &[u8], reader: &mut Reader<'a>) -> Result<(), Malformed> {
        let mut letters = types.iter();
        while let Some(&letter) = letters.next() {
            match letter {
                b'[' => continue,
                b'L' => _ = letters.find(|&&letter| letter == b';'),
                _ => {}
            }
            self.push(match reader.value()? {
                Value::Integer(number) => Some(number),
                _ => None,
            });
        }
        if types.iter().any(|&letter| letter != b'J') {
            self.argument_count = None;
        }
        Ok(())
    }

    /// Every parameter is a `long`, so the count of the arguments chooses the method.
    fn read_generic(&mut self, reader: &mut Reader<'a>) -> Result<(), Malformed> {
        self.form = Form::Generic(b"");
        self.method = reader.text("the method's name")?.trim_ascii();
        let _types = reader.value()?;
        // A double is refused, since it may be an ID that a gateway has rounded.
        reader.list(|argument| {
            self.push(match argument {
                Value::Integer(number) => Some(number),
                Value::Text(text) => str::from_utf8(text).ok().and_then(|it| it.parse().ok()),
                _ => None,
            });
        })
    }

    fn push(&mut self, argument: Option<i64>) {
        self.argument_count = self.argument_count.and_then(|count| {
            *self.arguments.get_mut(count)? = argument?;
            Some(count + 1)
        });
    }

    fn attach(&mut self, key: Value<'a>, value: Value<'a>) {
        match (key, value, &mut self.form) {
            (Value::Text(b"token"), Value::Text(token), _) => self.token = Some(token),
            (Value::Text(b"generic"), Value::Text(given), Form::Generic(style)) => *style = given,
            _ => {}
        }
    }
}
