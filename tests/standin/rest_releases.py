"""REST handlers for releases and their assets."""

import hashlib
from collections.abc import Callable

from . import shapes
from .call import Call
from .model import Asset, Release
from .repo import Repo
from .wire import Json, Reply, json_reply, not_found, validation_failed


def _asset_shape(repo: Repo, asset: Asset) -> Json:
    url = f"{shapes.api_url(repo)}/releases/assets/{asset.id}"
    return {"id": asset.id, "node_id": f"RA_{asset.id:x}", "url": url, "browser_download_url": url, "name": asset.name,
            "state": asset.state, "content_type": "application/octet-stream", "size": len(asset.content),
            "digest": f"sha256:{hashlib.sha256(asset.content).hexdigest()}", "download_count": 0,
            "created_at": repo.created_at, "updated_at": repo.created_at, "label": None, "uploader": None}


def _shape(repo: Repo, release: Release) -> Json:
    url = f"{shapes.api_url(repo)}/releases/{release.id}"
    return {"id": release.id, "node_id": f"RE_{release.id:x}", "url": url, "assets_url": f"{url}/assets",
            "upload_url": url.replace("/api/v3/", "/api/uploads/") + "/assets{?name,label}",
            "html_url": f"{shapes.html_url(repo)}/releases/tag/{'untagged' if release.draft else release.tag}",
            "tag_name": release.tag, "target_commitish": repo.default_branch, "name": release.name,
            "body": release.body, "draft": release.draft, "prerelease": release.prerelease,
            "author": shapes.account(repo.site, release.author), "created_at": repo.created_at,
            "published_at": None if release.draft else repo.created_at, "tarball_url": None, "zipball_url": None,
            "assets": [_asset_shape(repo, asset) for asset in release.assets]}


def _find(call: Call) -> Release:
    release = next((each for each in call.repo.releases if each.id == int(call.parameters["release_id"])), None)
    if release is None:
        raise not_found()
    return release


def _apply(call: Call, release: Release) -> None:
    """Publishing makes a missing tag on the default branch, and takes "latest" unless told not to."""
    repo = call.repo
    draft = call.optional("draft", bool)
    prerelease = call.optional("prerelease", bool)
    body = call.optional("body", str)
    if release.draft and draft is False or release not in repo.releases and not draft:
        if any(other.tag == release.tag and not other.draft for other in repo.releases):
            raise validation_failed("Release", "already_exists", field="tag_name")
        if f"refs/tags/{release.tag}" not in repo.git.refs():
            repo.git.set_ref(f"refs/tags/{release.tag}", repo.default_branch)
        release.draft = False
    release.prerelease = release.prerelease if prerelease is None else prerelease
    release.body = release.body if body is None else body
    release.name = call.optional("name", str) or release.name
    if not release.draft and not release.prerelease and call.optional("make_latest", str) != "false":
        repo.latest_release = release.tag


def list_releases(call: Call) -> Reply:
    shown = [release for release in reversed(call.repo.releases) if not release.draft or call.user.may("write")]
    return call.page(shown, lambda release: _shape(call.repo, release))


def create_release(call: Call) -> Reply:
    release = Release(call.required("tag_name", str), call.user.login)
    _apply(call, release)
    call.repo.releases.append(release)
    return json_reply(201, _shape(call.repo, release))


def update_release(call: Call) -> Reply:
    _apply(call, _find(call))
    return json_reply(200, _shape(call.repo, _find(call)))


def delete_release(call: Call) -> Reply:
    call.repo.releases.remove(_find(call))
    return Reply(204)


def list_assets(call: Call) -> Reply:
    return call.page(_find(call).assets, lambda asset: _asset_shape(call.repo, asset))


def upload_asset(call: Call) -> Reply:
    release, asset = _find(call), Asset(call.request.query["name"], call.request.content)
    if not call.request.is_upload or call.request.headers["Content-Type"] == "application/json":
        raise not_found()
    if call.repo.immutable_releases and not release.draft:
        raise validation_failed("ReleaseAsset", message="Cannot upload assets to an immutable release.")
    if any(other.name == asset.name for other in release.assets):
        raise validation_failed("ReleaseAsset", "already_exists", field="name")
    release.assets.append(asset)
    return json_reply(201, _asset_shape(call.repo, asset))


def delete_asset(call: Call) -> Reply:
    for release in call.repo.releases:
        for asset in release.assets:
            if asset.id == int(call.parameters["asset_id"]):
                release.assets.remove(asset)
                return Reply(204)
    raise not_found()


# The method, the path below the repository, and the handler.
OPERATIONS: list[tuple[str, str, Callable[[Call], Reply]]] = [
    ("GET", "/releases", list_releases),
    ("POST", "/releases", create_release),
    ("PATCH", "/releases/{release_id}", update_release),
    ("DELETE", "/releases/{release_id}", delete_release),
    ("GET", "/releases/{release_id}/assets", list_assets),
    ("POST", "/releases/{release_id}/assets", upload_asset),
    ("DELETE", "/releases/assets/{asset_id}", delete_asset),
]
