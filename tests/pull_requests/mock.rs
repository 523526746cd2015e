//! GitHub's GraphQL API on a Unix socket, which `gh` is set to use for every host.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};

use repobs_fixtures::write;
use serde_json::{Value, json};

use crate::support::Product;

const OPEN: usize = 130;

/// What the mock server recorded of one GraphQL request from `gh`.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub host: String,
    pub token: String,
    pub owner: String,
    /// The number of the pull request whose checks are asked for, or None in a request for the
    /// list.
    pub number: Option<u64>,
}

/// A function that decides whether a request fails, by returning an HTTP status line and a message.
type FailureRule = fn(&Request) -> Option<(&'static str, &'static str)>;

/// A mock of GitHub's GraphQL API, which records each request and can be told to fail some.
pub struct Mock {
    requests: Mutex<Vec<Request>>,
    failure: Mutex<FailureRule>,
}

impl Mock {
    /// Starts the mock server, and replaces `product.env` with variables that point `gh` at it.
    /// `GH_TOKEN` is the last of those variables.
    pub fn start(product: &mut Product) -> Arc<Self> {
        let (socket, settings) = (product.scratch("github.sock"), product.scratch("gh"));
        let config = format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display());
        write(&settings.join("config.yml"), config);
        product.env = vec![
            ("GH_CONFIG_DIR", settings.into()),
            ("XDG_STATE_HOME", product.scratch("state").into()),
            ("GH_TOKEN", "made-up".into()),
        ];
        let mock = Arc::new(Self { requests: Mutex::default(), failure: Mutex::new(|_| None) });
        let (listener, server) = (UnixListener::bind(&socket).unwrap(), mock.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                server.answer(stream);
            }
        });
        mock
    }

    pub fn fail(&self, failure: FailureRule) {
        *self.failure.lock().unwrap() = failure;
    }

    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    fn answer(&self, mut stream: UnixStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |start| head.iter().find_map(|line| line.strip_prefix(start));
        let mut body = vec![0; header("Content-Length: ")?.parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        let body: Value = serde_json::from_slice(&body).ok()?;
        let variables = &body["variables"];
        let request = Request {
            host: header("Host: ")?.into(),
            token: header("Authorization: token ").unwrap_or_default().into(),
            owner: variables["owner"].as_str()?.into(),
            number: variables["pr_number"].as_u64(),
        };
        let wants_checks = body["query"].as_str()?.contains("statusCheckRollup");
        let found = |what: Value| ("200 OK", json!({"data": {"repository": what}}));
        let (status, body) = match (self.failure.lock().unwrap()(&request), request.number) {
            (Some((status, message)), _) => (status, json!({"message": message})),
            (None, Some(number)) => found(json!({"pullRequest": with_checks(number)})),
            (None, None) if wants_checks => ("504 Gateway Timeout", json!({})),
            (None, None) => found(json!({"pullRequests": page(variables)})),
        };
        self.requests.lock().unwrap().push(request);
        let body = body.to_string();
        let headers = "Content-Type: application/json\r\nConnection: close\r\nContent-Length";
        write!(stream, "HTTP/1.1 {status}\r\n{headers}: {}\r\n\r\n{body}", body.len()).ok()
    }
}

fn page(variables: &Value) -> Value {
    let from = variables["endCursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let to = (from + variables["limit"].as_u64().unwrap_or(0) as usize).min(OPEN);
    json!({
        "totalCount": OPEN, "nodes": (from + 1..=to).map(|number| pull(number, &variables["owner"])).collect::<Vec<_>>(),
        "pageInfo": {"hasNextPage": to < OPEN, "endCursor": to.to_string()},
    })
}

/// Builds the open pull request with this number. The one for the branch `topic` is the 120th, past
/// `gh`'s default limit and its first page. The first comes from a fork's `main`.
fn pull(number: usize, asked_owner: &Value) -> Value {
    let (owner, head) = match number {
        1 => ("stranger", "main".into()),
        120 => ("acme", "topic".into()),
        _ => ("stranger", format!("other{number}")),
    };
    json!({
        "number": number, "title": format!("Pull {number}"), "isDraft": true,
        "url": format!("https://github.com/acme/shop/pull/{number}"), "reviewDecision": "APPROVED",
        "baseRefName": "main", "headRefName": head, "isCrossRepository": asked_owner != owner,
        "headRepository": {"name": "shop"}, "headRepositoryOwner": {"login": owner},
    })
}

/// Builds a pull request whose checks are a cancelled run and its successful re-run.
fn with_checks(number: u64) -> Value {
    let run = |conclusion, minute| {
        json!({
            "__typename": "CheckRun", "name": "test", "status": "COMPLETED", "conclusion": conclusion,
            "startedAt": format!("2026-01-01T00:0{minute}:00Z"),
            "checkSuite": {"workflowRun": {"workflow": {"name": "CI"}}},
        })
    };
    let status = json!({"__typename": "StatusContext", "context": "lint", "state": "SUCCESS"});
    let contexts = json!({"nodes": [run("SUCCESS", 2), run("CANCELLED", 1), status]});
    let commit = json!({"commit": {"statusCheckRollup": {"contexts": contexts}}});
    json!({"number": number, "statusCheckRollup": {"nodes": [commit]}})
}
