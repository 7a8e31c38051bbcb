# The Datasette of datasette.yaml behind the limits of nginx.conf, asked faster than they allow.
# Watch the Limits view. Port 8081 refuses with 429 and Retry-After, and 8082 with a bare 503.
#   nginx -p "$(mktemp -d)" -c "$PWD/examples/nginx.conf" -e stderr &
#   NGINX_URL=http://127.0.0.1:8081 tapdeck --config examples/nginx.yaml --db limited.db
sources:
  shop:
    type: rest
    endpoint: ${NGINX_URL}/shop
    rate_limit: 50/1s           # nginx allows 5 a second; at 4/1s nothing is refused
    resources:
      orders:
        path: /orders.json
        params: {_shape: objects, _size: 200, _nofacet: 1}
        records: rows
        key: [id]
        paging: {style: next_url, field: next_url}
        total: {field: filtered_table_rows_count}
