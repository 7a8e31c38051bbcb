package sim

import (
	"fmt"
	"strings"
	"time"
)

const firstProgram, firstAsset = 1001, 2001

func programName(n int64) string {
	themes := []string{"Spring webinar", "Product newsletter", "Trial nurture", "Partner summit", "Launch week", "Renewal reminder"}
	return fmt.Sprintf("%s %d", themes[n%int64(len(themes))], n/int64(len(themes))+1)
}

// catalog adds all that is not dated: programs, assets, memberships and custom objects.
func (g *generator) catalog() {
	founded := g.From.UTC().Truncate(day).Add(-day)
	g.Lists = map[string][]Record{}
	add := func(list string, id int64, name string, more Record) {
		more["id"], more["name"], more["createdAt"], more["updatedAt"] = id, name, founded, founded.Add(time.Duration(id)*time.Second)
		g.Lists[list] = append(g.Lists[list], more)
	}
	for n := range int64(g.Programs) {
		program, asset, name := firstProgram+n, firstAsset+n, programName(n)
		folder := object{"type": "Program", "value": program, "folderName": name}
		add("programs", program, name, Record{
			"type": "Default", "channel": strings.Fields(name)[1], "status": "", "workspace": "Default", "headStart": false,
			"folder": object{"type": "Folder", "value": 3, "folderName": "Campaigns"},
		})
		add("campaigns", asset, "Send "+name, Record{"type": "batch", "active": n%2 == 0, "programId": program, "programName": name, "workspaceName": "Default"})
		add("lists", asset, name+" invitees", Record{"programName": name, "workspaceName": "Default"})
		for _, list := range []string{"emails", "smartLists", "smartCampaigns", "staticLists", "forms", "landingPages", "emailTemplates", "landingPageTemplates", "snippets", "files"} {
			add(list, asset, name, Record{"folder": folder, "status": "approved"})
		}
		g.Lists[fmt.Sprint("tokens/", program)] = []Record{{"name": "Event title", "type": "text", "value": name}}
	}
	// A folder and a program may share an id.
	for i, path := range []string{"/Marketing", "/Marketing/Default", "/Marketing/Default/Campaigns", "/Marketing/Default/Campaigns/Launch"} {
		id, kind := int64(min(i+1, 3)), map[bool]string{false: "Folder", true: "Program"}[i == 3]
		add("folders", id, path[strings.LastIndex(path, "/")+1:], Record{"path": path, "folderId": object{"id": id, "type": kind}, "isArchive": false, "accessZoneId": int64(1)})
	}
	add("channels", 1, "Webinar", Record{"applicableProgramType": "event", "progressionStatuses": []object{{"name": "Attended", "success": true}}})
	add("segmentation", 7, "Region", Record{"status": "approved"})
	add("segments/7", 71, "Americas", Record{"segmentationId": int64(7), "status": "approved"})
	add("segments/7", 72, "Default", Record{"segmentationId": int64(7), "status": "approved"})
	g.Lists["tagTypes"] = []Record{{"tagType": "Region", "applicableProgramTypes": "[program,event]", "required": false}}
	g.programDetails(founded)
	g.memberships()
}

func (g *generator) memberships() {
	g.MemberFields = []Field{
		{"programId", "integer"}, {"leadId", "integer"}, {"program", "string"}, {"statusName", "string"},
		{"acquiredBy", "boolean"}, {"reachedSuccess", "boolean"}, {"membershipDate", "datetime"}, {"updatedAt", "datetime"},
	}
	g.ListMembers, g.SmartMembers = map[int64][]int64{}, map[int64][]int64{}
	licence := CustomObject{Name: "productLicence_c", Fields: []Field{
		{"marketoGUID", "string"}, {"leadId", "integer"}, {"createdAt", "datetime"}, {"updatedAt", "datetime"}, {"price", "currency"}, {"serial", "string"},
	}}
	for _, lead := range g.Leads {
		id, _ := lead.Record["id"].(int64)
		n, joined := id%int64(g.Programs), lead.Record["createdAt"]
		if id%7 < 3 {
			g.ListMembers[firstAsset+n] = append(g.ListMembers[firstAsset+n], id)
			g.ProgramMembers = append(g.ProgramMembers, Record{
				"programId": firstProgram + n, "leadId": id, "program": programName(n), "statusName": []string{"Member", "Invited", "Attended"}[id%7],
				"acquiredBy": true, "reachedSuccess": id%7 == 2, "membershipDate": joined, "updatedAt": joined,
			})
		}
		if id%5 != 0 {
			g.SmartMembers[firstAsset+n] = append(g.SmartMembers[firstAsset+n], id)
		}
		if id%11 == 0 {
			licence.Rows = append(licence.Rows, Row{Changed: lead.Changed, Record: Record{
				"marketoGUID": fmt.Sprintf("lic-%x", id), "leadId": id, "createdAt": joined, "updatedAt": lead.Changed, "price": 49.5, "serial": fmt.Sprintf("%012d", id),
			}})
		}
	}
	g.CustomObjects = []CustomObject{licence, {Name: "branch_c", Fields: licence.Fields, Unlinked: true}}
}
