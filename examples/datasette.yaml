# Three tables of a Datasette.
#   sqlite3 shop.db < examples/shop.sql && datasette serve shop.db &
#   DATASETTE_URL=http://127.0.0.1:8001 tapdeck sync --config examples/datasette.yaml --db copy.db
sources:
  shop:
    type: rest
    endpoint: ${DATASETTE_URL}/shop
    rate_limit: 50/1s
    resources:
      orders:
        path: /orders.json
        params: {_shape: objects, _size: 200}
        records: rows
        key: [id]
        paging: {style: token, param: _next, field: next}
        cursor: {field: updated_at, param: updated_at__gte}
        total: {field: filtered_table_rows_count}
      customers:
        path: /customers.json
        params: {_shape: objects, _size: 5}
        records: rows
        key: [id]
        paging: {style: next_url, field: next_url}
        total: {field: filtered_table_rows_count}
      addresses:
        parent: customers
        path: /addresses.json
        params: {_shape: array, customer_id: "{id}"}
        key: [id]
        paging: {style: link}
