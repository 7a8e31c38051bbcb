package storage

import (
	"encoding/json"
	"errors"
	"fmt"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// LeadEmails gives each row of an Excerpt the address of its lead or, after merges, of the lead that survived.
type LeadEmails struct {
	// Field has a row's lead, and EmailField a lead's address in Leads.
	Field, EmailField string
	Leads             Table
	// Fetched has, by id, the addresses of leads that the file lacks.
	Fetched map[string]string
}

// leadSQL has expressions for a row of the table t.
type leadSQL struct {
	id string
	// stored is the FROM and WHERE of the lead's own row, and email its address there. Both are empty if the file has no addresses.
	stored, email string
}

func (e *LeadEmails) sql(conn *file.Conn, rows *file.Shape) (lead leadSQL, err error) {
	lead.id = "t." + rows.Quoted(e.Field)
	by := e.Leads.Stream.MergedBy
	mergesName := e.Leads.Source + "_" + by.Stream
	merges, mergesErr := file.ReadShape(conn, mergesName)
	leads, err := file.ReadShape(conn, e.Leads.Name())
	if err = errors.Join(err, mergesErr); err != nil {
		return lead, err
	}
	if merges.Has(by.KeyColumn) && merges.Has(by.IntoColumn) {
		lead.id = fmt.Sprintf(`CASE WHEN %[1]s IN (SELECT %[3]s FROM %[2]s) THEN (
			WITH RECURSIVE chain(id) AS (SELECT %[1]s UNION SELECT m.%[4]s FROM chain JOIN %[2]s m ON m.%[3]s = chain.id)
			SELECT id FROM chain WHERE NOT EXISTS (SELECT 1 FROM %[2]s m WHERE m.%[3]s = chain.id)) ELSE %[1]s END`,
			lead.id, sqltext.Quote(mergesName), merges.Quoted(by.KeyColumn), merges.Quoted(by.IntoColumn))
	}
	if leads.Has(e.EmailField) {
		lead.stored = fmt.Sprintf("FROM %s l WHERE l.%s = %s", sqltext.Quote(e.Leads.Name()), leads.Quoted(e.Leads.Stream.Key[0]), lead.id)
		lead.email = "l." + leads.Quoted(e.EmailField)
	}
	return lead, nil
}

// column returns the expression for the address, and what must stand before the SELECT and after the table t.
func (e *LeadEmails) column(conn *file.Conn, rows *file.Shape) (email, with, join string, err error) {
	lead, err := e.sql(conn, rows)
	email = "NULL"
	if lead.stored != "" {
		email = fmt.Sprintf("(SELECT %s %s)", lead.email, lead.stored)
	}
	if len(e.Fetched) == 0 {
		return email, "", "", err
	}
	fetched, _ := json.Marshal(e.Fetched)
	with = "WITH fetched(_lead, _email) AS MATERIALIZED (SELECT CAST(key AS INTEGER), value FROM json_each(" + file.Literal(string(fetched)) + ")) "
	return "coalesce(" + email + ", _email)", with, " LEFT JOIN fetched ON _lead = " + lead.id, err
}

// UnknownLeads lists the leads of the excerpt's rows that the file lacks.
// With anyForgotten, one of them may be a person who must stay out.
func (x Excerpt) UnknownLeads(path string) (ids []string, anyForgotten bool, err error) {
	conn, t, err := x.open(path)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = conn.Close() }()
	lead, err := x.Emails.sql(conn, t.shape)
	if err != nil {
		return nil, false, err
	}
	condition := x.picks(t)
	if lead.stored != "" {
		condition += " AND NOT EXISTS (SELECT 1 " + lead.stored + ")"
	}
	ids, err = file.Column[string](conn, fmt.Sprintf("SELECT id FROM (SELECT DISTINCT %s AS id FROM %s t WHERE %s) WHERE typeof(id) = 'integer' AND id > 0 ORDER BY id",
		lead.id, sqltext.Quote(x.Table.Name()), condition))
	anyForgotten, unknown := file.Scalar[bool](conn, "SELECT 1 FROM _forgotten LIMIT 1")
	return ids, anyForgotten || unknown != nil, err
}
