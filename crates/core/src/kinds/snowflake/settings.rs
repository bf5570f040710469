//! Checks a Snowflake's settings, and derives from each what its plan keeps.

use super::node::Node;
use super::node_set::NodeSet;
use super::shape::Shape;
use crate::clock::micros;

use crate::layout::{Field, Role};
use crate::quote::quoted;
use crate::reserve::check_name;
use crate::{Error, Layout, Result};

pub(super) fn shape_of(layout: &Layout) -> Result<Shape> {
    if !layout.can_issue() {
        return Err(Error::invalid(format!(
            "the layout {} is for decode, make and range only; issue from another, such as snowflake",
            layout.name()
        )));
    }
    for field in layout.fields() {
        if matches!(field.role(), Role::Sequence | Role::Shard) && field.max_issued() < field.max()
        {
            return Err(Error::invalid(format!(
                "the field {} of {} takes in bit 63, which would make IDs negative; narrow it by one bit",
                field.name(),
                layout.name()
            )));
        }
    }
    let sequence = layout.field_of(Role::Sequence);
    Ok(Shape {
        epoch_us: layout.epoch_unix_ms().saturating_mul(1000),
        tick_us: micros(layout.tick()),
        last_tick: layout.last_tick(),
        time_shift: layout.time_field().shift(),
        sequence_shift: sequence.map_or(0, Field::shift),
        sequence_bits: sequence.map_or(0, Field::bits),
    })
}

/// Layouts that agree on all of this could otherwise issue each other's IDs.
pub(super) fn pool_of(shape: &Shape, name: Option<&str>) -> Result<String> {
    let shared = format!(
        "e{}_u{}_t{}_s{}.{}",
        shape.epoch_us / 1000,
        shape.tick_us,
        shape.time_shift,
        shape.sequence_shift,
        shape.sequence_bits
    );
    match name {
        Some(name) => check_name("pool", name).map(|()| format!("{shared}_{name}")),
        None => Ok(shared),
    }
}

pub(super) fn check_node(layout: &Layout, node: u64) -> Result<()> {
    match layout.field_of(Role::Node) {
        Some(field) if node > field.max_issued() => Err(Error::invalid(format!(
            "node {node} does not fit the {} bits of {}; use 0 to {}",
            field.bits(),
            field.name(),
            field.max_issued()
        ))),
        None if node > 0 => Err(Error::invalid(format!(
            "the layout {} has no node field for node {node}; leave the node out",
            layout.name()
        ))),
        _ => Ok(()),
    }
}

pub(super) fn nodes_of(node: &Node, layout: &Layout, host: Option<&str>) -> Result<NodeSet> {
    let chosen = match host {
        None if node.depends_on_host() => None,
        _ => node.resolve(host.unwrap_or_default())?,
    };
    let last = layout.field_of(Role::Node).map_or(0, Field::max_issued);
    let nodes = NodeSet::new(chosen.unwrap_or_else(|| vec![0..=last]))?;
    check_node(layout, nodes.highest())?;
    Ok(nodes)
}

pub(super) fn constant_bits(layout: &Layout, given: &[(String, u64)]) -> Result<u64> {
    let constants = || {
        layout
            .fields()
            .iter()
            .filter(|field| field.role() == Role::Constant)
    };
    if let Some((name, _)) = given
        .iter()
        .find(|(name, _)| constants().all(|field| field.name() != name))
    {
        let names: Vec<_> = constants().map(Field::name).collect();
        let remedy = match names.as_slice() {
            [] => "it has none, so leave it out".to_owned(),
            _ => format!("use {}", names.join(", ")),
        };
        return Err(Error::invalid(format!(
            "{} is not a constant field of {}; {remedy}",
            quoted(name),
            layout.name()
        )));
    }
    constants().try_fold(0, |bits, field| {
        let name = field.name();
        let value = given
            .iter()
            .find(|(given, _)| given == name)
            .map(|(_, value)| *value);
        match (value.or(field.fixed()).unwrap_or(0), field.fixed()) {
            (value, Some(fixed)) if value != fixed => Err(Error::invalid(format!(
                "{name} = {value} cannot be used, as it is always {fixed} in {}; leave it out",
                layout.name()
            ))),
            (value, _) if value > field.max_issued() => Err(Error::invalid(format!(
                "{name} = {value} does not fit its {} bits below bit 63; use 0 to {}",
                field.bits(),
                field.max_issued()
            ))),
            (value, _) => Ok(bits | (value << field.shift())),
        }
    })
}

/// A warning for a constant such as `seq` or `worker_id`, in a layout that lacks what it resembles.
pub(super) fn misnamed_field(layout: &Layout) -> Option<String> {
    const LOOKALIKES: [(Role, &str, &[&str]); 2] = [
        (Role::Sequence, "sequence", &["seq", "increment"]),
        (
            Role::Node,
            "node",
            &["node", "worker", "machine", "instance"],
        ),
    ];
    let mut lacking = LOOKALIKES
        .iter()
        .filter(|(role, ..)| layout.field_of(*role).is_none());
    lacking.find_map(|(_, right, starts)| {
        let mut names = layout.fields().iter().map(Field::name);
        let name = names.find(|name| starts.iter().any(|start| name.starts_with(start)))?;
        Some(format!(
            "the field `{name}` is a constant, and the layout has no {right}; if it is meant to be \
             that, call it `{right}`"
        ))
    })
}
