package marketo

import (
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

func programList() list { return assetList("programs", "programs.json", "One row per program.") }
func staticLists() list {
	return restList("lists", "lists.json", api.ReadLeads, "One row per static list.")
}
func smartLists() list { return assetList("smart_lists", "smartLists.json", "One row per smart list.") }

// streams declares them all. A plain list takes one line here and a schema of its name in schemas/.
func (a *account) streams() []sources.Stream {
	programs, lists := programList(), staticLists()
	segmentations := assetList("segmentations", "segmentation.json", "One row per segmentation.").unpaged()
	segments := assetList("segments", "segmentation/%d/segments.json", "One row per segment of a segmentation.").keyedBy("segmentationId", "id")

	streams := []sources.Stream{leadsStream(a), activitiesStream(a), deletedLeadsStream(a), programMembersStream(a, programs), customObjectsStream(a)}
	for _, declared := range []interface{ stream(*account) sources.Stream }{
		restList("activity_types", "activities/types.json", api.ReadActivities, "One row per type of activity, with its attributes.").unpaged(),
		programs,
		restList("campaigns", "campaigns.json", api.ReadCampaigns, "One row per campaign."),
		lists,
		listMembers{of: lists},
		programTokens(programs), programCosts(programs), programTags(programs),
		companies, opportunities, roles, salesPersons,
		designerEmails, designerTemplates, designerFragments,
		assetList("emails", "emails.json", "One row per email, except those in A/B tests."),
		assetList("email_templates", "emailTemplates.json", "One row per email template."),
		assetList("forms", "forms.json", "One row per form."),
		assetList("landing_pages", "landingPages.json", "One row per landing page."),
		assetList("landing_page_templates", "landingPageTemplates.json", "One row per landing page template."),
		assetList("snippets", "snippets.json", "One row per snippet."),
		assetList("files", "files.json", "One row per image or other file."),
		folders(),
		assetList("channels", "channels.json", "One row per channel, with its statuses."),
		smartLists(),
		assetList("smart_campaigns", "smartCampaigns.json", "One row per smart campaign."),
		assetList("static_lists", "staticLists.json", "One row per static list, with its folder."),
		segmentations,
		child{list: segments, of: segmentations},
		assetList("tag_types", "tagTypes.json", "One row per type of program tag.").keyedBy("tagType"),
	} {
		streams = append(streams, declared.stream(a))
	}
	streams = append(streams, listLeadsStream(a, lists, smartLists()))
	for i := range streams {
		streams[i].People = peopleIn(streams[i].Name)
	}
	return streams
}
