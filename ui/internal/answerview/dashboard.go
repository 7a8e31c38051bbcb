package answerview

import (
	"context"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/storage/dashboard"
	"tapdeck/ui/internal/kit"
)

func (v *view) askDashboard() {
	if v.dashboard.Doing != "" {
		v.host.Say("The last dashboard is still being written")
		return
	}
	r := dashboard.Request{Recipes: v.loader.ready, Period: v.loader.period, Inputs: v.host.Inputs()}
	name := "dashboard-" + strings.NewReplacer("..", "_", ":", "", " ", "-").Replace(r.Period.String()) + ".html"
	v.host.Ask("Write the dashboard to (.html or .xlsx):", name, kit.Prompt{Submit: func(typed string) (err error) {
		r.File = v.loader.file()
		if r.Output, err = parse.Path(strings.TrimSpace(typed)); err != nil {
			return err
		}
		if err := r.Check(); err != nil {
			return err
		}
		kit.WriteOrAsk(v.host, r.Output, func() { v.writeDashboard(r) })
		return nil
	}})
}

func (v *view) writeDashboard(r dashboard.Request) {
	kit.Start(v.host, &v.dashboard, "writing the dashboard", func(ctx context.Context) (dashboard.Dashboard, error) {
		return dashboard.Save(ctx, r)
	}, func(_ dashboard.Dashboard, err error) {
		if err != nil {
			kit.Explain(v.host, "No dashboard was written", err.Error())
			return
		}
		v.host.Say("Wrote %s", r.Output)
	})
}
