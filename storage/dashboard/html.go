package dashboard

import (
	"html/template"
	"io"
)

var pageTemplate = template.Must(template.New("page").Parse(`<!doctype html><meta charset="utf-8"><title>{{.Period.Title}}</title>
{{range .Sections}}<h2>{{.Title}}</h2><p>{{.Coverage.Note}}{{range .Headlines}}<p>{{.Column}}: {{.Format.Show .Value}}{{end}}{{end}}`))

func writeHTML(out io.Writer, d Dashboard) error { return pageTemplate.Execute(out, d) }
