package nivid.spring;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import nivid.Health;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import nivid.ErrorKind;
import nivid.Generator;
import nivid.Nivid;

/** The server's metrics for each generator. They are read when scraped, so a call pays nothing. */
final class NividMeters implements MeterBinder {
    private final Nivid nivid;

    NividMeters(Nivid nivid) {
        this.nivid = nivid;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        for (Generator generator : Generators.open(nivid)) {
            if (generator.health().isPresent()) {
                new OfGenerator(registry, generator).bind();
            }
        }
    }

    private static double number(OptionalLong value) {
        return value.isPresent() ? value.getAsLong() : Double.NaN;
    }

    private static double isStoppedBy(Health health, ErrorKind kind) {
        return health.pause().filter(pause -> pause.kind() == kind).isPresent() ? 1 : 0;
    }

    private static final class OfGenerator {
        private final MeterRegistry registry;
        private final Generator generator;
        private final Tags tags;

        OfGenerator(MeterRegistry registry, Generator generator) {
            this.registry = registry;
            this.generator = generator;
            tags = Tags.of("generator", generator.name());
        }

        void bind() {
            counter("ids.issued", Health::issued, "IDs used up.");
            counter("waits", Health::waits, "Calls that waited for a tick or for the store.");
            counter("clock.steps", Health::clockSteps, "Steps of the wall clock.");
            counter("node.changes", Health::nodeChanges, "Moves to another node ID.");
            counter(
                    "order.breaks",
                    Health::orderBreaks,
                    "Times that IDs went on from a lower one.");
            counter("store.alarms", Health::storeAlarms, "Times that the store had lost writes.");
            gauge("can.issue", health -> health.canIssue() ? 1 : 0, "1 if a call would succeed.");
            gauge(
                    "store.failing",
                    health -> health.trouble().isPresent() ? 1 : 0,
                    "1 if the last attempt to reserve failed, or it holds nothing and the store"
                            + " does not answer.");
            gauge(
                    "store.paused",
                    health -> isStoppedBy(health, ErrorKind.STORE_WENT_BACK),
                    "1 while the store is paused after a possible loss. Run `nivid recover`.");
            gauge(
                    "store.moved",
                    health -> isStoppedBy(health, ErrorKind.STORE_MOVED),
                    "1 after `nivid copy`. Set `store` to the new one, and restart.");
            gauge("node.id", health -> number(health.node()), "The node ID that it issues from.");
            gauge(
                    "open.keys",
                    health -> number(health.openKeys()),
                    "Keys that a generator with per_key holds blocks for.");
            gauge(
                    "reserved.ids",
                    health -> number(health.reservedIds()),
                    "Numbers reserved and not yet used.");
            gauge(
                    "remaining.ids",
                    health -> number(health.remainingIds()),
                    "Numbers that lie ahead, reserved or not.");
            time("reserved.for", Health::reservedFor, "How long it can issue without the store.");
            time("exhausted.in", Health::exhaustedIn, "How long until it has no IDs left.");
        }

        private void counter(String name, ToDoubleFunction<Health> value, String meaning) {
            FunctionCounter.builder("nivid." + name, generator, reading(value))
                    .tags(tags)
                    .description(meaning)
                    .register(registry);
        }

        private void gauge(String name, ToDoubleFunction<Health> value, String meaning) {
            Gauge.builder("nivid." + name, generator, reading(value))
                    .tags(tags)
                    .description(meaning)
                    .register(registry);
        }

        private void time(String name, Function<Health, Optional<Duration>> value, String meaning) {
            ToDoubleFunction<Health> millis =
                    health ->
                            value.apply(health)
                                    .map(span -> (double) span.toMillis())
                                    .orElse(Double.NaN);
            TimeGauge.builder("nivid." + name, generator, TimeUnit.MILLISECONDS, reading(millis))
                    .tags(tags)
                    .description(meaning)
                    .register(registry);
        }

        private static ToDoubleFunction<Generator> reading(ToDoubleFunction<Health> value) {
            return open -> open.health().map(value::applyAsDouble).orElse(Double.NaN);
        }
    }
}
