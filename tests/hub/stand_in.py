"""A small Hub on the loopback address, for the real `huggingface_hub` client. It keeps everything in memory.

It has private repositories, commits, tags, and large files by Git LFS in one part or several. It has no Xet storage.
`python -m tests.hub.stand_in` runs one, and prints the variables that point a shell at it.
"""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

OWNER = "user"
WRITE_TOKEN, READ_TOKEN = "stand-in-write-token", "stand-in-read-token"
PART_SIZE = 100_000
LARGE = (".safetensors", ".parquet", ".png", ".gz")
_API, _ID = r"/api/(?P<kind>model|dataset)s/", r"(?P<name>[^/]+/[^/]+)"
_PAGE = rf"/(?:(?P<kind>dataset)s/)?{_ID}"


class Refusal(Exception):
    def __init__(self, status, message, code=None, **headers):
        self.reply = status, {"error": message}, {"X-Error-Message": message, "X-Error-Code": code, **headers}


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)

    @property
    def files(self):
        return self.commits[self.refs["main"]]

    def commit(self, files):
        sha = hashlib.sha1(repr((self.refs.get("main"), sorted(files.items()))).encode()).hexdigest()
        self.commits[sha], self.refs["main"] = files, sha
        return sha

    def at(self, revision):
        if (sha := self.refs.get(revision, revision)) not in self.commits:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return sha, self.commits[sha]


def git_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def lfs_id(content):
    return hashlib.sha256(content).hexdigest()


def object_id(path, content):
    return lfs_id(content) if path.endswith(LARGE) else git_id(content)


class Hub(ThreadingHTTPServer):
    """`faults` maps a pattern of "METHOD /path" to a status, to "drop", or to "drop after" the work is done."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.objects, self.parts, self.faults, self.requests = {}, {}, {}, {}, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def environment(self, home):
        """A user with a write token, whose cache is in `home`."""
        home = Path(home)
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_ASSETS_CACHE": str(home / "hub" / "assets"),
            "HF_MODULES_CACHE": str(home / "modules"),
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def put(self, name, files, kind="model", private=False, tag=None):
        """Commit these files, or those of a folder, in place of the repository's. Returns the commit."""
        if isinstance(files, Path):
            files = {
                each.relative_to(files).as_posix(): each.read_bytes() for each in files.rglob("*") if each.is_file()
            }
        repo = self.repos.setdefault((kind, name), Repo(private))
        files = {path: each.encode() if isinstance(each, str) else each for path, each in files.items()}
        sha = repo.commit({".gitattributes": b"*.safetensors filter=lfs\n", **files})
        repo.refs |= {tag: sha} if tag else {}
        return sha

    def model(self, name):
        return self.repos["model", name]


ROUTES = []


def route(methods, pattern):
    return lambda function: ROUTES.append((methods.split(), re.compile(pattern), function)) or function


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def serve(self):
        url, hub = urlsplit(self.path), self.server
        self.query, self.body = parse_qs(url.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        hub.requests.append(line := f"{self.command} {url.path}")
        fault = next((how for pattern, how in hub.faults.items() if re.search(pattern, line)), None)
        if isinstance(fault, int):
            return self.reply(fault, b"<html>Something went wrong</html>", {})
        reply = None if fault == "drop" else self.answer(url.path)
        self.close_connection = bool(fault)
        return None if fault else self.reply(*reply)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def answer(self, path):
        try:
            for methods, pattern, function in ROUTES:
                if self.command in methods and (found := pattern.fullmatch(path)):
                    reply = function(self, **{key: unquote(each) for key, each in found.groupdict().items() if each})
                    return reply if isinstance(reply, tuple) else (200, reply, {})
            raise Refusal(404, f"the stand-in has no {self.command} {path}")
        except Refusal as refusal:
            return refusal.reply

    def reply(self, status, content, headers):
        is_json = not isinstance(content, bytes)
        content = json.dumps(content).encode() if is_json else content
        self.send_response(status)
        for name, value in {"Content-Type": is_json and "application/json", **headers}.items():
            if value:
                self.send_header(name, value)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def require_user(self, writing_to=None):
        if self.token not in (WRITE_TOKEN, READ_TOKEN):
            raise Refusal(401, "Invalid credentials in Authorization header")
        if writing_to and (self.token != WRITE_TOKEN or writing_to.split("/")[0] != OWNER):
            raise Refusal(403, f"You don't have the rights to write to {writing_to}")

    def repo(self, name, kind, writing=False):
        repo, is_known = self.server.repos.get((kind, name)), self.token in (WRITE_TOKEN, READ_TOKEN)
        if not repo or (repo.private and not is_known):
            raise Refusal(404 if is_known else 401, "Repository not found", "RepoNotFound")
        if writing:
            self.require_user(name)
        return repo

    @route("GET", "/api/whoami-v2")
    def whoami(self):
        self.require_user()
        return {"type": "user", "name": OWNER, "orgs": []}

    @route("POST", "/api/repos/create")
    def create(self):
        asked = json.loads(self.body)
        name, kind = f"{asked['organization'] or OWNER}/{asked['name']}", asked.get("type", "model")
        self.require_user(name)
        url = f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"
        if (kind, name) in self.server.repos:
            return 409, {"error": "You already created this repo", "url": url}, {}
        self.server.put(name, {}, kind, private=bool(asked.get("private") or asked.get("visibility") == "private"))
        return {"url": url}

    @route("POST", "/api/validate-yaml")
    def validate(self):
        license = _metadata(json.loads(self.body)["content"]).get("license", "mit")
        errors = [] if re.fullmatch(r"[a-z0-9.-]+", license) else [{"message": '"license" must be one of a list'}]
        return 400 if errors else 200, {"errors": errors, "warnings": []}, {}

    @route("GET", rf"{_API}{_ID}(/revision/(?P<revision>.+))?")
    def info(self, kind, name, revision="main"):
        repo = self.repo(name, kind)
        sha, files = repo.at(revision)
        about = {"cardData": _metadata(files.get("README.md", b"").decode()), "id": name}
        return {**about, "sha": sha, "private": repo.private, "siblings": [{"rfilename": path} for path in files]}

    @route("GET", rf"{_API}{_ID}/tree/(?P<revision>[^/]+)(/(?P<folder>.*))?")
    def tree(self, kind, name, revision, folder="."):
        entries = _entries(self.repo(name, kind).at(revision)[1])
        if folder != "." and folder not in entries:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        depth = None if self.query.get("recursive", [""])[0].lower() == "true" else 1
        return [each for path, each in entries.items() if Path(folder) in list(Path(path).parents)[:depth]]

    @route("POST", rf"{_API}{_ID}/paths-info/(?P<revision>[^/]+)")
    def paths_info(self, kind, name, revision):
        entries = _entries(self.repo(name, kind).at(revision)[1])
        asked = json.loads(self.body) if self.body.startswith(b"{") else parse_qs(self.body.decode())
        return [entries[path] for path in asked["paths"] if path in entries]

    @route("HEAD GET", rf"{_PAGE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)")
    def resolve(self, name, revision, path, kind="model"):
        sha, files = self.repo(name, kind).at(revision)
        if path not in files:
            raise Refusal(404, "Entry not found", "EntryNotFound", **{"X-Repo-Commit": sha})
        content, headers = files[path], {"X-Repo-Commit": sha}
        if not path.endswith(LARGE):
            return self.ranged(content, {**headers, "ETag": f'"{git_id(content)}"'})
        self.server.objects[oid := lfs_id(content)] = content
        # By another host name, as the Hub's storage has one.
        headers["Location"] = f"http://localhost:{self.server.server_port}/storage/{oid}"
        return 302, b"", {**headers, "X-Linked-Etag": f'"{oid}"', "X-Linked-Size": str(len(content))}

    @route("HEAD GET", "/storage/(?P<oid>[0-9a-f]+)")
    def download(self, oid):
        return self.ranged(self.server.objects[oid], {"ETag": f'"{oid}"'})

    def ranged(self, content, headers):
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return 200, content, headers
        start, end = int(asked[1]), min(int(asked[2] or len(content)), len(content) - 1)
        return 206, content[start : end + 1], {**headers, "Content-Range": f"bytes {start}-{end}/{len(content)}"}

    @route("POST", rf"{_API}{_ID}/preupload/main")
    def preupload(self, kind, name):
        files = self.repo(name, kind, writing=True).files
        return {
            "files": [
                {
                    "path": (path := each["path"]),
                    "uploadMode": "lfs" if path.endswith(LARGE) else "regular",
                    "shouldIgnore": False,
                    "oid": object_id(path, files[path]) if path in files else None,
                }
                for each in json.loads(self.body)["files"]
            ]
        }

    @route("POST", rf"{_PAGE}\.git/info/lfs/objects/batch")
    def batch(self, name, kind="model"):
        self.repo(name, kind, writing=True)
        objects = json.loads(self.body)["objects"]
        for each in (each for each in objects if each["oid"] not in self.server.objects):
            href, count = f"{self.server.url}/storage/{each['oid']}", -(-each["size"] // PART_SIZE)
            parts = {"chunk_size": str(PART_SIZE), **{f"{at:05}": f"{href}/{at}" for at in range(1, count + 1)}}
            upload = {"href": href, "header": parts if count > 1 else {}}
            each["actions"] = {"upload": upload, "verify": {"href": f"{self.server.url}/verify"}}
        return {"transfer": "basic", "objects": objects}

    @route("PUT", r"/storage/(?P<oid>[0-9a-f]+)/\d+")
    def upload_part(self, oid):
        self.server.parts[etag := git_id(self.body)] = self.body
        return 200, b"", {"ETag": etag}

    @route("PUT POST", "/storage/(?P<oid>[0-9a-f]+)")
    def upload(self, oid):
        content = self.body
        if self.command == "POST":
            content = b"".join(self.server.parts[each["etag"]] for each in json.loads(self.body)["parts"])
        if lfs_id(content) != oid:
            raise Refusal(400, "The content does not match its oid")
        self.server.objects[oid] = content
        return {}

    @route("POST", "/verify")
    def verify(self):
        asked = json.loads(self.body)
        if len(self.server.objects.get(asked["oid"], b"")) != asked["size"]:
            raise Refusal(404, "No such object")
        return {}

    @route("POST", rf"{_API}{_ID}/commit/main")
    def commit(self, kind, name):
        repo = self.repo(name, kind, writing=True)
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit") not in (None, repo.refs["main"]):
            raise Refusal(412, "A commit has happened since")
        files = dict(repo.files)
        for key, value in ((each["key"], each["value"]) for each in operations):
            if key == "deletedFile":
                del files[value["path"]]
            else:
                is_large = key == "lfsFile"
                files[value["path"]] = (
                    self.server.objects[value["oid"]] if is_large else base64.b64decode(value["content"])
                )
        sha = repo.commit(files)
        return {
            "commitOid": sha,
            "commitUrl": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}/commit/{sha}",
        }

    @route("POST", rf"{_API}{_ID}/tag/(?P<revision>.+)")
    def tag(self, kind, name, revision):
        repo, tag = self.repo(name, kind, writing=True), json.loads(self.body)["tag"]
        if tag in repo.refs:
            raise Refusal(409, "Tag reference exists already")
        repo.refs[tag] = repo.at(revision)[0]
        return {}


def _metadata(card):
    header = re.match(r"---\n(.*?)\n---\n", card, re.DOTALL)
    return yaml.safe_load(header[1]) if header else {}


def _entries(files):
    folders = {parent.as_posix() for path in files for parent in list(Path(path).parents)[:-1]}
    entries = {path: {"type": "directory", "path": path, "oid": git_id(path.encode())} for path in folders}
    for path, content in files.items():
        large = (
            {"lfs": {"oid": lfs_id(content), "size": len(content), "pointerSize": 130}} if path.endswith(LARGE) else {}
        )
        entries[path] = {"type": "file", "path": path, "size": len(content), "oid": git_id(content), **large}
    return entries


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as cache:
        print("export", *(f"{name}={value}" for name, value in Hub().environment(cache).items()), flush=True)
        threading.Event().wait()
