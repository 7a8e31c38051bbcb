# Copy this file to tapdeck.yaml and keep the sources that you use.
# Commented keys show their defaults. ${NAME} is read from the environment,
# ${keychain:NAME} from the keychain, and ${private:NAME} from a private file; see docs/config.md.
# Durations need a unit: ms, s, m (minutes), h, d, w or mo (months).

database: tapdeck.db            # relative to this file
# timezone: UTC                 # such as America/Los_Angeles: where every day begins and ends

sources:
  marketo:                      # the name prefixes the tables
    # type: marketo             # needed only if the name is something else
    endpoint: https://123-ABC-456.mktorest.com
    client_id: ${MARKETO_CLIENT_ID}
    client_secret: ${MARKETO_CLIENT_SECRET}
    start_date: 2026-01-01      # a day or time in timezone, or an age such as 3mo or 90d (the default)
    streams: [leads, activities]  # globs work; when quota is short, the first goes first

    # Keys that every source takes:
    # start_dates: {activities: 30d}  # for single streams; none by default
    # end_date: 2026-06-30      # includes its day; bounds events, not leads or deleted_leads; none by default
    # exclude_fields: [mobilePhone]  # never stored; none by default; see docs/privacy.md
    # history: on               # keeps replaced and deleted rows; 90d or off bounds that, also by stream: {"*": 12mo, leads: 90d}
    # request_timeout: 5m       # of silence, however long the reply
    # retry_delay: 1s           # doubles each time
    # max_retries: 8            # in a row without progress
    # concurrency: 5            # calls at once
    # rate_limit: 50/20s        # calls in any such window
    # lag: 1h                   # this much of the recent past is read again on every sync
    # interval: 6h              # between syncs in the app
    # For a company's own certificates there are ca_file, client_cert and client_key; see docs/config.md.

    # Marketo's own:
    # attribution_window: 1d    # leads this old are read again, at most once a day
    # poll_interval: 60s        # Marketo refreshes a job's status no faster
    # max_export_days: 31
    # export_jobs: 2            # at once, over all streams
    # max_daily_calls: 40000    # counting your other integrations
    # max_daily_export_mb: 400
    # activity_feed: false      # true: use API calls until the export quota resets
    # all_leads: true           # false: only those changed since start_date
    # lead_fields: [email, company]        # all by default
    # activity_types: [Visit Webpage, 12]  # names or ids; all by default
    # programs: [Spring Webinar, 1042]     # whose members to export; all by default
    # static_list: Webinar invitees        # a name or id, for the list_leads stream; none by default
    #   or smart_list: 2001

  pendo:
    region: us                  # us, us1, eu, jp or au; or endpoint: https://HOST
    integration_key: ${PENDO_KEY}
    start_date: 30d

    # Shared keys whose defaults differ here:
    # concurrency: 3
    # rate_limit: 10/1s
    # lag: 12h                  # events have been seen to arrive six hours late
    # interval: 1h

    # Pendo's own:
    # page_limit: 50000         # rows in one reply
    # backfill_window: 1d       # the most that one query covers
    # anonymous_visitors: true  # false leaves them out of visitors; their event rows stay
    # app_ids: [-323232]        # all by default

  # Any JSON API can be a source; see docs/rest.md.
  # forge:
    # type: rest
    # endpoint: https://git.example.com/api/v1
    # headers: {Authorization: "token ${FORGE_TOKEN}"}
    # resources:
      # issues:
        # path: /repos/acme/site/issues
        # key: [id]
        # paging: {style: page, param: page}
        # cursor: {field: updated_at, param: since}

  # Any Singer tap is a source too; see docs/singer.md.
  # github: {type: singer, command: [tap-github], config: github.json, streams: [issues]}
  # It may add fields: {issues: [title]}, replication_method, replication_key and request_timeout.
