//! The form of errors, and secrets.

use resizelab_fake_csi::grpc::proto::controller_service_capability::rpc::Type as ControllerRpc;
use resizelab_reports::conform::{Skipped, Verdict};
use resizelab_sim::Bytes;
use resizelab_sim::csi::Code;

use super::malformed::may_malform;
use super::ranges::ready;
use crate::conform::rules::Rule::{self, *};
use crate::conform::trial::{Attempt, Halt, Trial, granted, only_if};
use crate::remote::{Blemish, Expansion, GetCapacityRequest, Patience, Side};

pub async fn untestable(t: &Trial<'_>) -> Attempt {
    let untestable = |why: &str| Halt::Skip(Skipped::NotTestable, why.to_owned());
    t.halt(Ctl5, untestable("false and absent are the same on the wire; see K-3 and K-4"));
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if t.subject.site.config.all_secrets().any(|(key, _)| !key.chars().all(is_allowed)) {
        t.warn(Sec4, "a key among the configured secrets has another character");
    }
    t.halt(Sec4, untestable("it is about the driver's documentation"));
    Ok(())
}

/// SEC-1 or SEC-2.
pub async fn bad_secrets(t: &Trial<'_>, rule: Rule) -> Attempt {
    let config = &t.subject.site.config;
    let (key, secrets, code) = match rule {
        Sec1 => ("wrongSecrets", &config.wrong_secrets, Code::Unauthenticated),
        _ => ("forbiddenSecrets", &config.forbidden_secrets, Code::PermissionDenied),
    };
    t.subject.grower()?;
    if secrets.is_empty() {
        only_if(!config.secrets.is_empty(), "no secrets are configured")?;
        return Err(Halt::not_configured(&format!("set `{key}` to have this tried")));
    }
    let (_, request) = ready(t).await?;
    let request = Expansion { secrets: secrets.clone(), ..request };
    match t.caller.expand(&request, Patience::Brief).await? {
        Ok(_) => t.not_applicable(
            rule,
            &format!("a call with `{key}` got OK, so the driver does not use them"),
        ),
        Err(refused) => {
            t.judge(rule, refused.code == code, format!("a call with `{key}` got {refused}"))
        }
    }
    Ok(())
}

/// Prefers an expansion call, and else sends one that only reads.
pub async fn unadvertised(t: &Trial<'_>) -> Attempt {
    let plugin = &t.subject.site.plugin;
    let lacks = |side| plugin.service(side).is_known() && t.subject.expands(side).is_err();
    let allowed = |side| side == Side::Controller || t.subject.site.config.malformed_node_calls;
    let side =
        [Side::Controller, Side::Node].into_iter().find(|side| lacks(*side) && allowed(*side));
    let (rpc, refused) = match side.filter(|_| t.subject.sample.get().is_some()) {
        Some(side) => {
            let volume = t.volume().await?;
            if side == Side::Node {
                t.mount(&volume).await?;
            }
            let answer =
                t.caller.expand(&volume.expansion(side, volume.size()), Patience::Brief).await?;
            (side.expansion_rpc(), answer.err())
        }
        None => {
            only_if(
                !plugin.controller_has(ControllerRpc::GetCapacity),
                "the driver advertises every RPC that could be tried",
            )?;
            ("GetCapacity", t.caller.call(GetCapacityRequest {}, Patience::Brief).await?.err())
        }
    };
    match refused {
        Some(refused) if refused.code == Code::Unimplemented => {
            t.pass(Err4, format!("{rpc} got UNIMPLEMENTED"))
        }
        Some(refused) => t.warn(Err4, format!("{rpc} is not advertised, and got {refused}")),
        None => t.warn(Err4, format!("{rpc} is not advertised, and got OK")),
    }
    Ok(())
}

/// Judges every error of the run, after provoking some more with a marker among the secrets.
pub async fn every_error(t: &Trial<'_>) -> Attempt {
    let client = &t.caller.client;
    let before = client.errors_seen.get();
    let provoked = provoke(t).await;
    let (count, blemishes) = (client.errors_seen.get(), client.blemishes.borrow().clone());
    let rules = [
        (Err1, Blemish::OddCode, "a code that gRPC does not define"),
        (Err2, Blemish::NoMessage, "no message"),
        (Err3, Blemish::Details, "details"),
        (Sec3, Blemish::QuotesSecret, "a secret in its message"),
    ];
    for (rule, blemish, what) in rules {
        match (blemishes.get(&blemish), &provoked) {
            (Some(call), _) => {
                let seen = format!("an error from {} has {what}", call.rpc);
                t.observe_calls(rule, Verdict::Fail, seen, vec![call.clone()]);
            }
            (None, Err(halt)) => t.halt(rule, halt.clone()),
            (None, Ok(())) if count == 0 || (rule == Sec3 && count == before) => {
                t.unsure(rule, "the driver could not be made to fail")
            }
            (None, Ok(())) => t.pass(rule, format!("no error in the run has {what}")),
        }
    }
    Ok(())
}

/// Sends only the kinds of malformed call that the config has not left out.
async fn provoke(t: &Trial<'_>) -> Attempt {
    t.subject.grower()?;
    let volume = t.volume().await?;
    granted("DeleteVolume", volume.delete(Patience::Full).await)?;
    let sides = [(Side::Controller, Ctl7, Ctl8), (Side::Node, Nod5, Nod6)];
    for (side, no_id, no_other) in
        sides.into_iter().filter(|(side, ..)| may_malform(t, *side).is_ok())
    {
        let mut gone = volume.expansion(side, t.size_after(&volume, 1));
        gone.secrets.insert("resizelab-marker".to_owned(), t.subject.site.marker.clone());
        let incomplete = match side {
            Side::Controller => Expansion { range: None, ..gone.clone() },
            Side::Node => Expansion { volume_path: String::new(), ..gone.clone() },
        };
        let requests = [
            (no_id, Expansion { volume_id: String::new(), ..gone.clone() }),
            (no_other, incomplete),
            (Rng3, gone.with_range(Bytes(-1), Bytes::ZERO)),
            (Rng5, gone.with_range(gone.required(), volume.size())),
        ];
        let wanted = requests.into_iter().filter(|(rule, _)| t.subject.selection.wants(*rule));
        for request in wanted.map(|(_, request)| request).chain([gone.clone()]) {
            let _ = t.caller.expand(&request, Patience::Once(t.caller.client.brief())).await;
        }
    }
    t.caller.client.stopped().map_or(Ok(()), |why| Err(Halt::Unsure(why.to_owned())))
}
