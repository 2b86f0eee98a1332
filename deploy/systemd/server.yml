# The server's settings: copy this to /etc/mergebot/server.yml. The manual's docs/server.md lists every key.

owners: []  # whom it serves, as in [acme, other/app]
# forge-url: https://git.example.com  # for Gitea or GitHub Enterprise

webhook-secret-file: /etc/mergebot/webhook-secret
token-file: /etc/mergebot/token
# A GitHub App, in place of the token:
# app-id: 123456
# app-key-file: /etc/mergebot/app.pem

listen: 127.0.0.1:8080
store: /var/lib/mergebot/store.db
# PostgreSQL, in place of that store. The file holds the database's URL.
# store-file: /etc/mergebot/store-url
