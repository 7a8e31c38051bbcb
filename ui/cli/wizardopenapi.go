package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/sources/rest"
	restdraft "tapdeck/sources/rest/draft"
)

// inWordsOfForms has advice name the form's fields, where it names the flags of `probe`.
var inWordsOfForms = strings.NewReplacer("--endpoint", "the API's address", "-H '", "the header '", "--set", "the parameter")

func reworded(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(inWordsOfForms.Replace(err.Error()))
}

func parametersIn(text string) (map[string]string, error) {
	values, err := (&openAPIOptions{set: splitCommand(text)}).values()
	return values, reworded(err)
}

func (w *wizard) askForOpenAPI(ctx context.Context) (entry, error) {
	var auth signIn
	location := newPasteField("Address or file of the OpenAPI document", "Such as https://git.example.com/swagger.v1.json").checkedBy(required)
	endpoint := newPasteField("The API's address, if the document does not have it", "Such as https://api.example.com")
	parameters := newPasteField("Parameters, if any", "Such as owner=acme api_key=${KEY}").checkedBy(func(text string) error {
		_, err := parametersIn(text)
		return err
	})
	return w.askForAPI(ctx, func() (probing, error) {
		err := runForm(ctx, huh.NewGroup(location, auth.field(), endpoint, parameters).Title("An API with an OpenAPI or Swagger document"))
		if err == nil {
			err = w.askForVariables(ctx, append(append(auth.headers(), location.text(), endpoint.text()), splitCommand(parameters.text())...)...)
		}
		if err != nil {
			return nil, err
		}
		options := restdraft.Options{Access: rest.Request{Headers: auth.headers()}, Endpoint: endpoint.text(), Log: slog.New(slog.DiscardHandler), Clock: w.clock}
		document, err := w.loadDocument(ctx, location.text(), options)
		if document == nil {
			return nil, err
		}
		values, _ := parametersIn(parameters.text()) // The field has checked them.
		paths, err := pickCollections(func(fields ...huh.Field) error { return runForm(ctx, huh.NewGroup(fields...)) }, document.Collections(), values)
		return func(ctx context.Context, _ *slog.Logger) (rest.Draft, error) {
			drafted, err := document.Draft(ctx, paths, values)
			return drafted, reworded(err)
		}, err
	})
}

// loadDocument returns none if it has shown why, or if the user has left.
func (w *wizard) loadDocument(ctx context.Context, location string, options restdraft.Options) (document *restdraft.Document, err error) {
	var failure error
	err = w.wait(ctx, "Reading the document", func(ctx context.Context, _ io.Writer, _ *slog.Logger) {
		document, failure = restdraft.Load(ctx, location, options)
	})
	switch {
	case err != nil:
	case failure != nil:
		w.showFailure(reworded(failure))
	case document.Collections() == nil:
		w.showFailure(errors.New("nothing in the document looks like a list of records; connect a list by its address"))
	default:
		return document, nil
	}
	return nil, err
}
