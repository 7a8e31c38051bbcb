package cli_test

import (
	"testing"

	marketosim "tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

func TestTheFarSideOfAManyToManyIsListedEstimatedAndExtracted(t *testing.T) {
	a := newAccount(t, "streams: 'custom_*'")
	a.server.Edit(func(d *marketosim.Data) {
		licences := &d.CustomObjects[0]
		licences.Created, licences.Links = dayAgo(61), []marketosim.Link{{Field: "serial", Object: "device_c", To: "serial"}}
		device := marketosim.Record{"marketoGUID": "printer", "serial": licences.Rows[0].Record["serial"]}
		d.CustomObjects = append(d.CustomObjects, marketosim.CustomObject{Name: "device_c", Outer: true, Fields: licences.Fields, Rows: []marketosim.Row{{Record: device}}})
	})
	for _, command := range []string{"streams", "plan"} {
		enginetest.WantWords(t, a.run(command).succeeds().out, "marketo_custom_device_c")
	}
	if exports := a.server.Stats().Exports; len(exports) > 0 {
		t.Errorf("an estimate made %d exports", len(exports))
	}
	enginetest.WantWords(t, a.run("extract", "marketo_custom_device_c").succeeds().out, "printer")
	a.run("sync").succeeds()
	enginetest.WantWords(t, a.run("query", "SELECT marketo_guid FROM marketo_custom_device_c").succeeds().out, "printer")
}
