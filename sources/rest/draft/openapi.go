package draft

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/internal/clock"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources/rest"
)

const largestDocument = 32 << 20

// Options say how the API of an OpenAPI document is reached.
type Options struct {
	// Access has what every request shares, such as Headers.
	Access rest.Request
	// Endpoint, if set, takes the place of the address in the document.
	Endpoint string
	Log      *slog.Logger
	Clock    clock.Clock
}

// Document is a Swagger 2 or OpenAPI 3 description of an API. It need not be valid, and nothing that it refers to is fetched.
type Document struct {
	options Options
	// from is nil for a file.
	from       *url.URL
	schemas    schemas
	operations []*operation
}

// Load reads a document from an address or a file.
func Load(ctx context.Context, location string, o Options) (*Document, error) {
	d := &Document{options: o}
	read := d.download
	location = strings.TrimSpace(location)
	if !strings.Contains(location, "://") {
		read = readFile
	}
	text, err := read(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("reading the document: %w", err)
	} else if len(text) > largestDocument {
		return nil, &problem.Problem{What: fmt.Sprintf("the document is larger than %d MiB", largestDocument>>20), Next: "use a smaller one, or probe a list by its own address"}
	}
	root, err := decodeDocument(text)
	if err != nil {
		return nil, err
	}
	d.schemas = schemas{root: root, merged: map[string]object{}}
	d.readOperations()
	return d, nil
}

func readFile(_ context.Context, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &problem.Problem{What: err.Error(), Next: "give a file, or an address that starts with https://", Err: err}
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, largestDocument+1))
}

func (d *Document) download(ctx context.Context, address string) (_ []byte, err error) {
	if d.from, err = url.Parse(spellOut(address)); err != nil {
		return nil, &problem.Problem{What: "its address is not a URL", Next: "give one such as https://HOST/openapi.json"}
	}
	request := d.options.Access
	if api, err := url.Parse(parse.WithScheme(spellOut(d.options.Endpoint))); d.options.Endpoint != "" && (err != nil || parse.Origin(api) != parse.Origin(d.from)) {
		request.Headers, request.User = nil, "" // They are the API's.
	} else if password, _ := d.from.User.Password(); d.from.User != nil {
		d.options.Access.User = d.from.User.Username() + ":" + password
	}
	request.Address = address
	target, err := request.Target()
	if err != nil {
		return nil, err
	}
	return rest.NewSampler(target, d.options.Log, d.options.Clock).Download(ctx, largestDocument+1)
}

func decodeDocument(text []byte) (object, error) {
	refuse := func(what string) error {
		return &problem.Problem{What: "this is not an OpenAPI or Swagger document: " + what, Next: "look for openapi.json or swagger.json in the API's manual, or probe a list by its own address"}
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		return nil, refuse("it is a web page")
	}
	var tree any
	if json.Unmarshal(text, &tree) != nil {
		var node yaml.Node
		if err := yaml.Unmarshal(text, &node); err != nil {
			return nil, refuse(fmt.Sprintf("it is neither JSON nor YAML (%.100s)", clean(strings.TrimPrefix(err.Error(), "yaml: "))))
		}
		tree = fromYAML(&node, map[*yaml.Node]any{})
	}
	root := asObject(tree)
	if root["openapi"] == nil && root["swagger"] == nil {
		return nil, refuse("it has no openapi or swagger key")
	} else if len(root.object("paths")) == 0 {
		return nil, refuse("it has no paths")
	}
	return root, nil
}

// fromYAML gives the types of JSON. Unlike the library's decoder it bears repeated keys, and it shares what an alias names.
func fromYAML(node *yaml.Node, anchored map[*yaml.Node]any) (v any) {
	switch node.Kind {
	case yaml.AliasNode:
		return anchored[node.Alias]
	case yaml.DocumentNode:
		return fromYAML(node.Content[0], anchored)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = fromYAML(item, anchored)
		}
		v = items
	case yaml.MappingNode:
		v = fromMapping(node, anchored)
	default:
		if tag := node.ShortTag(); tag == "!!str" || json.Unmarshal([]byte(strings.ToLower(node.Value)), &v) != nil && tag != "!!null" {
			v = node.Value
		}
	}
	if node.Anchor != "" {
		anchored[node] = v
	}
	return v
}

func fromMapping(node *yaml.Node, anchored map[*yaml.Node]any) map[string]any {
	const mostMerged = 200
	members := map[string]any{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		members[node.Content[i].Value] = fromYAML(node.Content[i+1], anchored)
	}
	merged := append([]any{members["<<"]}, object(members).list("<<")...)
	delete(members, "<<")
	for _, other := range merged {
		for name, v := range asObject(other) {
			if _, own := members[name]; !own && len(asObject(other)) <= mostMerged {
				members[name] = v
			}
		}
	}
	return members
}
