package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/pending"
)

// Change sets one key of a source, or removes it if there are no Values.
type Change struct {
	// Key may be dotted, such as start_dates.leads.
	Key    string
	Values []string
	// List writes even a single value as a list.
	List bool
}

func (c Change) isList() bool { return c.List || len(c.Values) > 1 }

// editing keeps two edits from reading the same old file.
var editing sync.Mutex

// Edit changes keys of one source in the config at path, and leaves every other byte as it is.
// It makes all of the changes or none. It does not judge whether the source accepts the values.
func Edit(path, source string, changes ...Change) error {
	return rewrite(path, func(text string) (_ string, err error) {
		for _, change := range changes {
			if text, err = edited(text, source, change); err != nil {
				return "", &Error{Path: path, Mistakes: []string{fmt.Sprintf("%.60s was not changed: %v", change.Key, err)}}
			}
		}
		return text, nil
	})
}

// rewrite replaces the config at path by what change makes of its text.
func rewrite(path string, change func(text string) (string, error)) error {
	editing.Lock()
	defer editing.Unlock()
	data, err := readFile(path)
	if err != nil {
		return err
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if text, err = change(text); err != nil {
		return err
	}
	if marked {
		text = byteOrderMark + text
	}
	if text == string(data) {
		return nil
	}
	target, err := replaceable(path)
	if err == nil {
		err = pending.Write(target, []byte(text))
	}
	return unwritable(path, err)
}

// CheckWritable reports what would keep an edit from replacing the config at path.
func CheckWritable(path string) error {
	_, err := replaceable(path)
	return unwritable(path, err)
}

func unwritable(path string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Path: path, Mistakes: []string{fmt.Sprintf("cannot be written (%v)", err)}}
}

const byteOrderMark = "\ufeff"

// replaceable returns the file that path leads to.
func replaceable(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a plain file")
	case info.Mode()&0o200 == 0:
		return "", errors.New("it is read-only")
	}
	return target, nil
}

var errByHand = errors.New("the way it is written, such as with an anchor or an alias, needs an edit by hand")

// edited makes one change, and proves that the result means that change and no other.
func edited(text, source string, change Change) (string, error) {
	if slices.ContainsFunc(change.Values, HasReference) {
		return "", errors.New("a value with ${NAME} would be read as an environment variable or a secret in the keychain; edit the file by hand if that is meant")
	}
	before, err := decodeForEdit(text)
	if err != nil {
		return "", err
	}
	path, err := spelledPath(before.values, source, change.Key)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return "", err
	}
	result := newLayout(text).change(root.Content[0], path, change)
	setValue(before.values, path, change)
	return proven(result, before.values)
}

// decodeForEdit's error follows what could not be done.
func decodeForEdit(text string) (*document, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the file is not in UTF-8; save it as UTF-8")
	}
	doc, err := decode([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the file %w", err)
	}
	return doc, nil
}

// proven returns an edited text only if it decodes to the tree that was meant.
func proven(text string, meant map[string]any) (string, error) {
	if doc, err := decode([]byte(text)); err != nil || !sameTree(doc.values, meant) {
		return "", errByHand
	}
	return text, nil
}

// sameTree compares by Go's own notation, which quotes text and sorts a map's keys.
func sameTree(a, b any) bool {
	return fmt.Sprintf("%#v", pruned(a)) == fmt.Sprintf("%#v", pruned(b))
}

// spelledPath leads from the top to a source's key, by the names that the file already has.
func spelledPath(top map[string]any, source, key string) ([]string, error) {
	listed, _ := top["sources"].(map[string]any)
	named := (&section{values: listed}).Keys()
	at := slices.IndexFunc(named, func(name string) bool {
		return strings.EqualFold(name, source) || names.SnakeCase(name) == source
	})
	if at < 0 {
		return nil, fmt.Errorf("%.40q is not a source; %s", source, parse.Suggest(source, named))
	}
	// A stream may be written with its source's prefix, and with or without underscores.
	bare := func(name string) string {
		return strings.ReplaceAll(strings.TrimPrefix(names.SnakeCase(name), names.SnakeCase(named[at])+"_"), "_", "")
	}
	path := []string{"sources", named[at]}
	values, _ := listed[named[at]].(map[string]any)
	for name := range strings.SplitSeq(strings.ToLower(key), ".") {
		if name == "" {
			return nil, errors.New("a part of the key is empty")
		}
		for _, written := range (&section{values: values}).Keys() {
			if path[len(path)-1] == "start_dates" && bare(written) == bare(name) {
				name = written
			}
		}
		path = append(path, name)
		values, _ = values[name].(map[string]any)
	}
	return path, nil
}

// pruned leaves out keys that hold nothing, which mean the same as absent ones.
func pruned(tree any) any {
	values, isMap := tree.(map[string]any)
	if !isMap {
		return tree
	}
	kept := map[string]any{}
	for key, value := range values {
		value = pruned(value)
		if value != nil {
			kept[key] = value
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}
