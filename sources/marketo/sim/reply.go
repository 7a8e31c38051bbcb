package sim

import (
	"encoding/json"
	"net/http"
	"time"
)

// call is one request.
type call struct {
	*http.Request
	body  []byte
	fault Fault
	// now is when it is answered.
	now time.Time
}

// overrideMethod turns a form that is posted with _method=GET into that GET.
func (c *call) overrideMethod() {
	if c.Method == http.MethodPost && c.URL.Query().Get("_method") == http.MethodGet && c.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		c.Request = c.Clone(c.Context())
		c.Method, c.URL.RawQuery = http.MethodGet, c.URL.RawQuery+"&"+string(c.body)
	}
}

// reply is what a handler answers, before any fault bends it.
type reply struct {
	status      int
	contentType string
	header      map[string]string
	body        []byte
	code        string
}

type object = map[string]any

func plain(status int, text string) reply {
	return reply{status: status, contentType: "text/plain", body: []byte(text)}
}

func asJSON(status int, value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return reply{status: status, contentType: "application/json;charset=UTF-8", body: body}
}

// success leaves out an empty result, as Marketo may.
func success[T any](result []T, more object) reply {
	body := object{"requestId": requestID(), "success": true}
	if len(result) > 0 {
		body["result"] = result
	}
	for name, value := range more {
		body[name] = value
	}
	return asJSON(http.StatusOK, body)
}

func failure(code, message string) reply {
	answer := asJSON(http.StatusOK, object{"requestId": requestID(), "success": false, "errors": []object{{"code": code, "message": message}}})
	answer.code = code
	return answer
}
