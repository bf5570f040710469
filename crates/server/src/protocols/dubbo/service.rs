//! The eight methods of `IdService`.

use std::pin::pin;

use nivid::vesta::Parts;
use nivid::{Batch, Error, Id};
use subtle::ConstantTimeEq;

use super::call::{Call, Form};
use super::frame::{HEADER_BYTES, Header, MAX_FRAME_BYTES, NoFrame, READ_ONLY, Status};
use super::hessian;
use crate::access::Credential;
use crate::catalog::Catalog;
use crate::compat::vesta;
use crate::framed::Conversation;
use crate::framed::outlet::{End, Outlet};
use crate::named_generator::NamedGenerator;
use crate::refusal::{Class, Refusal, quote};
use crate::state::{Permit, ServerState};

/// Its name in the settings, as a key and in `tokenless`.
pub(super) const NAME: &str = "dubbo";
pub(super) const INTERFACE: &str = "com.robert.vesta.service.intf.IdService";
const ID_CLASS: &str = "com.robert.vesta.service.bean.Id";

/// Refuses settings under which no call could succeed.
pub(super) fn check(catalog: &Catalog) -> nivid::Result<()> {
    let reason = match generator_of(catalog) {
        None => "Dubbo has no generator to serve",
        Some(named) if named.settings.needs_key() => {
            "Dubbo's generator needs a shard key, which these clients do not send"
        }
        Some(_) => return Ok(()),
    };
    Err(Error::invalid(format!(
        "{reason}; set vesta in [server] to a generator such as one with layout = \"vesta-max-peak\""
    )))
}

/// Whether `genId` would succeed, as far as that is known. It opens the generator.
pub(super) async fn can_issue(state: &ServerState) -> bool {
    let catalog = state.catalog.load_full();
    let Some(named) = generator_of(&catalog) else {
        return false;
    };
    named.open_in_time().await.is_ok() && named.readiness().is_ok()
}

fn generator_of(catalog: &Catalog) -> Option<&NamedGenerator> {
    Some(catalog.generators.get(catalog.server.vesta.as_ref()?)?)
}

/// What a connection keeps between calls.
pub(super) struct Session<'a> {
    state: &'a ServerState,
    /// With the token that it was given for.
    permit: Option<(Permit<'a>, Vec<u8>)>,
    /// What is still to come of a frame that is being passed over.
    unwanted_bytes: usize,
}

enum Answer<'a> {
    Long(i64),
    Date(i64),
    Id(Parts),
    Echo(&'a [u8]),
}

impl Conversation for Session<'_> {
    const MAX_REQUEST_BYTES: usize = MAX_FRAME_BYTES;
    const PARTING_NOTICE: Option<&'static [u8]> = Some(READ_ONLY);

    async fn answer(
        &mut self,
        input: &[u8],
        outlet: &mut Outlet<'_>,
        batch: &mut Batch,
    ) -> Result<Option<usize>, End> {
        if self.unwanted_bytes == 0 {
            let header = Header::parse(input).map_err(|NoFrame| {
                self.refuse("the bytes are not a frame of Dubbo's".to_owned());
                End::Orderly
            });
            let Some(header) = header? else {
                return Ok(None);
            };
            if !self.settle_unread(header, outlet.replies) {
                let Some(body) = input.get(HEADER_BYTES..header.frame_bytes) else {
                    return Ok(None);
                };
                let outcome = outlet.wait_for(pin!(self.run(body, batch))).await?;
                match outcome {
                    Ok((answer, form)) => {
                        header.reply(outlet.replies, |out| answer.write(form, out))
                    }
                    Err(refusal) => write_refusal(header, &refusal, outlet.replies),
                }
                return Ok(Some(header.frame_bytes));
            }
            self.unwanted_bytes = header.frame_bytes;
        }
        let passed = self.unwanted_bytes.min(input.len());
        self.unwanted_bytes -= passed;
        Ok(Some(passed))
    }
}

impl<'a> Session<'a> {
    pub(super) fn new(state: &'a ServerState) -> Self {
        Self {
            state,
            permit: None,
            unwanted_bytes: 0,
        }
    }

    /// Deals with a frame whose body does not matter, and says whether this is one. Many callers
    /// share a connection, so one bad call must not end it.
    fn settle_unread(&self, header: Header, replies: &mut Vec<u8>) -> bool {
        let why = if !header.wants_reply() {
            // No method has an effect beside its reply, so a one-way call is not run.
            return true;
        } else if header.is_event() {
            header.answer_heartbeat(replies);
            return true;
        } else if !header.is_hessian() {
            "the call is not in Hessian 2; set serialization=hessian2 in the consumer".to_owned()
        } else if header.frame_bytes > MAX_FRAME_BYTES {
            format!(
                "the call has {} bytes; send at most {MAX_FRAME_BYTES}, with its attachments",
                header.frame_bytes
            )
        } else {
            return false;
        };
        write_refusal(header, &self.refuse(why), replies);
        true
    }

    async fn run<'b>(
        &mut self,
        body: &'b [u8],
        batch: &mut Batch,
    ) -> Result<(Answer<'b>, Form<'b>), Refusal> {
        let call = Call::parse(body).map_err(|why| {
            self.refuse(format!("the call cannot be read: {why}; send Hessian 2"))
        })?;
        let state = self.state;
        let permit = self.permit_for(call.token)?;
        check_address(&call).map_err(|refusal| state.refusals.count(refusal))?;
        let name = permit.catalog.server.vesta.as_deref().unwrap_or_default();
        let named = permit.generator(name)?;
        let answer = match (call.form, call.method, call.arguments()) {
            (Form::Echo(argument), ..) => Answer::Echo(argument),
            (_, b"genId", Some([])) => Answer::Long(match named.issue_at_once(permit.usage) {
                Some(id) => id.as_i64(),
                None => named.issue_integer(batch, permit.usage).await?.as_i64(),
            }),
            // Boxed, so that these rarer calls do not enlarge the future of `genId`.
            _ => (Box::pin(query(named, &call)).await)
                .map_err(|refusal| named.refusals.count(refusal))?,
        };
        Ok((answer, call.form))
    }

    /// Each call brings its token, and the callers on one connection may have different ones.
    fn permit_for(&mut self, token: Option<&[u8]>) -> Result<&Permit<'a>, Refusal> {
        let offered = token.unwrap_or_default();
        let holds = |(permit, token): &(Permit<'_>, Vec<u8>)| {
            permit.is_current() && token.ct_eq(offered).into()
        };
        let kept = match self.permit.take().filter(holds) {
            Some(kept) => kept,
            None => {
                let permit = (self.state).tokenless_permit(NAME, token.map(Credential::of))?;
                (permit, offered.to_vec())
            }
        };
        Ok(&self.permit.insert(kept).0)
    }

    fn refuse(&self, message: String) -> Refusal {
        self.state.refusals.count(Refusal::invalid(message))
    }
}

/// The service's group and version are not compared, since there is only one service.
fn check_address(call: &Call<'_>) -> Result<(), Refusal> {
    if call.service != INTERFACE.as_bytes() {
        let service = quoted(call.service);
        let message = format!("there is no service {service}; use {INTERFACE}");
        return Err(Refusal::new(Class::NotFound, "not-found", message));
    }
    match call.form {
        Form::Generic(style) if !style.is_empty() && !style.eq_ignore_ascii_case(b"true") => {
            Err(Refusal::invalid(format!(
                "generic={} is not served; use generic=true",
                quoted(style)
            )))
        }
        _ => Ok(()),
    }
}

/// The methods that issue nothing.
async fn query(named: &NamedGenerator, call: &Call<'_>) -> Result<Answer<'static>, Refusal> {
    let rules = vesta::rules(named)?;
    match (call.method, call.arguments()) {
        (b"expId", Some(&[id])) => Ok(Answer::Id(rules.explain(Id::new(id.cast_unsigned()))?)),
        (b"transTime", Some(&[time])) => Ok(Answer::Date(rules.unix_ms(time)?)),
        (b"makeId", Some(arguments)) => {
            let made = vesta::make(named, &rules, rules.arguments(arguments)?).await?;
            Ok(Answer::Long(made.as_i64()))
        }
        (method, _) => Err(Refusal::invalid(format!(
            "there is no method {} with these arguments; use genId(), expId(long), \
             transTime(long), or makeId with 2 to 6 longs",
            quoted(method)
        ))),
    }
}

impl Answer<'_> {
    fn write(&self, form: Form<'_>, out: &mut Vec<u8>) {
        match *self {
            Self::Long(value) => hessian::write_long(value, out),
            Self::Date(unix_ms) => hessian::write_date(unix_ms, out),
            Self::Echo(argument) => out.extend(argument),
            Self::Id(parts) => {
                let fields = [
                    ("machine", parts.machine),
                    ("seq", parts.seq),
                    ("time", parts.time),
                    ("genMethod", parts.gen_method),
                    ("type", parts.id_type),
                    ("version", parts.version),
                ];
                let fields = fields.map(|(name, value)| (name, value.cast_signed()));
                match form {
                    Form::Generic(_) => hessian::write_object_as_map(ID_CLASS, &fields, out),
                    _ => hessian::write_object(ID_CLASS, &fields, out),
                }
            }
        }
    }
}

/// As a status, and not as a Java exception: only that makes a consumer try another server.
fn write_refusal(header: Header, refusal: &Refusal, replies: &mut Vec<u8>) {
    let status = match refusal.class {
        Class::Invalid | Class::Unauthenticated | Class::Forbidden => Status::BadRequest,
        Class::NotFound => Status::ServiceNotFound,
        Class::Full | Class::Unavailable => Status::ServerError,
    };
    let message = format!("{}: {}", refusal.code, refusal.message);
    header.refuse(status, &message, replies);
}

fn quoted(text: &[u8]) -> String {
    quote(&String::from_utf8_lossy(text))
}
