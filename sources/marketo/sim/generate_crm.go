package sim

import (
	"fmt"
	"time"
)

// crm gives some leads a company, an owner or a role in an opportunity. One company and one owner are known only through other objects.
func (g *generator) crm() {
	fields := func(pairs ...string) (list []Field) {
		for i := 0; i < len(pairs); i += 2 {
			list = append(list, Field{pairs[i], pairs[i+1]})
		}
		return list
	}
	companies := CRMObject{Fields: fields("id", "integer", "externalCompanyId", "string", "company", "string", "externalSalesPersonId", "string")}
	owners := CRMObject{Fields: fields("id", "integer", "externalSalesPersonId", "string", "email", "email")}
	roles := CRMObject{Fields: fields("marketoGUID", "string", "externalOpportunityId", "string", "leadId", "integer", "role", "string", "isPrimary", "boolean")}
	deals := CRMObject{Fields: fields("marketoGUID", "string", "externalOpportunityId", "string", "name", "string", "amount", "currency", "isClosed", "boolean",
		"isWon", "boolean", "closeDate", "date", "externalCompanyId", "string", "externalSalesPersonId", "string", "createdAt", "datetime")}
	made := map[string]bool{}
	once := func(to *CRMObject, link string, record Record) string {
		if !made[link] {
			made[link], to.Records = true, append(to.Records, record)
		}
		return link
	}
	owner := func(n int64) string {
		link := fmt.Sprint("rep-", n)
		return once(&owners, link, Record{"id": n + 1, "externalSalesPersonId": link, "email": link + "@example.com"})
	}
	company := func(n int64, name any) string {
		link := fmt.Sprint("acct-", n)
		return once(&companies, link, Record{"id": n + 1, "externalCompanyId": link, "company": name, "externalSalesPersonId": owner(9)})
	}
	var linked []Row
	if g.Sales {
		linked, g.LeadFields = g.Leads, append(g.LeadFields, fields("externalCompanyId", "string", "externalSalesPersonId", "string")...)
	}
	for _, lead := range linked {
		id, _ := lead.Record["id"].(int64)
		created, _ := lead.Record["createdAt"].(time.Time)
		if id%3 == 0 {
			lead.Record["externalCompanyId"], lead.Record["externalSalesPersonId"] = company(id/6, lead.Record["company"]), owner(id%4)
		}
		if n := id / 8; id%8 < 3 {
			link := fmt.Sprint("opp-", n)
			once(&deals, link, Record{
				"marketoGUID": fmt.Sprintf("deal-%x", n), "externalOpportunityId": link, "name": fmt.Sprint("Order ", n), "amount": float64(n%40+1) * 1250.5,
				"isClosed": n%3 > 0, "isWon": n%3 == 1, "closeDate": created.AddDate(0, 0, 20).Format(time.DateOnly), "createdAt": created,
				"externalCompanyId": company(0, "Harbour Resellers"), "externalSalesPersonId": owner(n%2 + 5),
			})
			roles.Records = append(roles.Records, Record{
				"marketoGUID": fmt.Sprintf("role-%x", id), "externalOpportunityId": link, "leadId": id, "role": []string{"Buyer", "User", "Champion"}[id%8], "isPrimary": id%8 == 0,
			})
		}
	}
	g.CRM = map[string]CRMObject{"companies": companies, "salespersons": owners, "opportunities": deals, "opportunities/roles": roles}
}

// programDetails adds each program's costs and tags, and its assets from the new email designer.
func (g *generator) programDetails(founded time.Time) {
	for n := range int64(g.Programs) {
		program := firstProgram + n
		for range n % 3 {
			name := fmt.Sprint("costs/", program)
			for _, month := range g.costMonths(founded) {
				g.Lists[name] = append(g.Lists[name], Record{"startDate": month, "cost": 500 * (n + 1), "note": "Ads"})
			}
		}
		g.Lists[fmt.Sprint("tags/", program)] = []Record{{"tagType": "Region", "tagValue": []string{"Americas", "Europe"}[n%2]}}
		for _, kind := range []string{"email", "emailtemplate", "fragment"} {
			g.Lists["v2/"+kind] = append(g.Lists["v2/"+kind], Record{
				"id": fmt.Sprint(5001 + n), "name": programName(n), "status": "approved", "appData": object{"workspaceId": "1"},
				"data": object{"text": object{"body": "Join us for " + programName(n)}},
			})
		}
	}
}
