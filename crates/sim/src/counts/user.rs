//! How a counter or serial is opened and called.

use nivid_core::{Counter, Error, ErrorKind, Health, Id, Result, Serial};

use super::settings::Shape;
use super::subject::Counts;
use super::watch::Watch;
use crate::user::{Open, SimulatedKind};
use crate::world::{Process, lock};

enum Generator {
    Counter(Counter),
    Serial(Serial),
}

pub(super) struct Watched {
    generator: Generator,
    watch: Watch,
}

impl SimulatedKind for Counts {
    type Open = Watched;
    const EXPLAINED: &[ErrorKind] = &[ErrorKind::StoreUnavailable];

    async fn open(&self, process: &Process, name: &str) -> Result<Watched> {
        let (world, watch) = (&process.world, Watch::new(process, name, self.clone()));
        let generator = match &self.shape {
            Shape::Counter(steps) => {
                let opened = process
                    .driver()
                    .open_counter(steps.builder(world), process.store());
                opened.await.map(Generator::Counter)
            }
            Shape::Serial(dated) => {
                let opened = process
                    .driver()
                    .open_serial(dated.builder(world), process.store());
                opened.await.map(Generator::Serial)
            }
        };
        let generator = generator.inspect_err(|error| {
            // The operator reads the advice.
            lock(&self.checker).has_no_record |= error.to_string().contains("recover --new");
        })?;
        world.note(format_args!("{name} is open"));
        Ok(Watched { generator, watch })
    }
}

impl Watched {
    fn health(&self) -> Health {
        match &self.generator {
            Generator::Counter(counter) => counter.health(),
            Generator::Serial(serial) => serial.health(),
        }
    }
}

impl Open for Watched {
    async fn call(&self) -> Result<()> {
        let (world, mark) = (&self.watch.process.world, self.watch.mark());
        let (sort, batch) = (world.draw(0..=2), world.pick(&[2, 7, 20]));
        let waits = mark.never_waits.then(|| self.health().waits);
        let mut texts = Vec::new();
        let result = match (&self.generator, sort) {
            (Generator::Counter(it), 0) => it.try_next().map(|id| texts.push(id.to_string())),
            (Generator::Counter(it), 1) => {
                it.next_async().await.map(|id| texts.push(id.to_string()))
            }
            (Generator::Counter(it), _) => {
                let mut ids = vec![Id::default(); batch];
                let filled = it.fill_async(&mut ids).await;
                texts.extend(ids.iter().map(Id::to_string));
                filled
            }
            (Generator::Serial(it), 0) => it.try_next().map(|serial| texts.push(serial)),
            (Generator::Serial(it), 1) => it.next_async().await.map(|serial| texts.push(serial)),
            (Generator::Serial(it), _) => {
                texts.resize(batch, "stale".to_owned());
                it.fill_async(&mut texts).await
            }
        };
        if let Err(error) = &result {
            texts.truncate(error.filled());
        }
        if let Some(before) = waits {
            self.watch.check_waits(before, self.health().waits);
        }
        self.watch.check_call(&mark, texts, result.as_ref().err());
        result
    }

    fn check_health(&self) {
        self.watch.check_health(&self.health());
    }

    fn pause(&self) -> Option<Error> {
        self.health().pause
    }

    async fn close(&self) -> Result<()> {
        match &self.generator {
            Generator::Counter(counter) => counter.close_async().await,
            Generator::Serial(serial) => serial.close_async().await,
        }
    }

    fn may_end_with(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Exhausted && self.watch.counts.shape.is_scarce()
    }
}
