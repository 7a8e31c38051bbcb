# One Gitea repository. Make a token that can read issues and repositories, then:
#   export GITEA_URL=https://git.example.com GITEA_REPO=acme/site GITEA_TOKEN=...
#   tapdeck sync --config examples/gitea.yaml --db gitea.db
# Deleting a comment leaves its issue's updated_at as it was, so count the comments in their own table.
sources:
  gitea:
    type: rest
    endpoint: ${GITEA_URL}/api/v1
    headers: {Authorization: "token ${GITEA_TOKEN}"}
    rate_limit: 50/1s
    resources:
      issues:                   # all of them at first, then those that changed
        path: /repos/${GITEA_REPO}/issues
        params: {state: all, limit: 100}  # Gitea sends 50 at most, and does not say so
        key: [id]
        paging: {style: page, param: page}
        cursor: {field: updated_at, param: since}
        total: {header: X-Total-Count}
      comments:                 # a call for each issue
        parent: issues
        path: /repos/${GITEA_REPO}/issues/{number}/comments
        key: [id]
        total: {header: X-Total-Count}
      recent_issues:            # the last 90 days in windows, newest first, with a timeline
        path: /repos/${GITEA_REPO}/issues
        params: {state: all, limit: 50}
        key: [id]
        paging: {style: link}   # Gitea's ROOT_URL must be GITEA_URL, or its links lead elsewhere
        cursor: {field: updated_at, param: since, end_param: before, window: 30d}
        total: {header: X-Total-Count}
      repos:
        path: /repos/search
        records: data
        key: [id]
        total: {header: X-Total-Count}
