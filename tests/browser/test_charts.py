"""Charts, which the browser builds from the server's drawings."""

from playwright.sync_api import expect

PLOTS = "[...Bokeh.index].filter(({model}) => model.type == 'Plot')"


def test_charts_that_were_changed_in_place_are_those_of_a_fresh_visit(visit):
    app = visit("view=therapy")
    app.type("Against (years)", 8)  # moves every chart
    expect(app.answer).to_contain_text("8 years")
    for size in 30, 35:  # moves only some
        app.type("Tumour diameter", size)
        expect(app.answer).to_contain_text(f"{size} mm")
    fresh = visit(app.copied_link()).lines()
    assert fresh and sorted(app.lines()) == sorted(fresh)

    app.go("latent").go("therapy")
    expect(app.answer).to_contain_text("8 years")
    assert sorted(app.lines()) == sorted(fresh)
    assert app.page.evaluate(f"{PLOTS}.length") == app.page.locator(".sheet [role=img]:has(canvas)").count()


def test_a_chart_follows_the_window_and_names_the_point_under_the_pointer(visit):
    app = visit("view=therapy", width=1280)
    assert app.page.locator("nav").bounding_box()["height"] < 50  # one row, on a projector
    left, right = (app.page.locator(".sheet [role=img]").nth(index).bounding_box() for index in (0, 1))
    assert left["y"] == right["y"] and left["x"] < right["x"]
    app.page.set_viewport_size({"width": 390, "height": 2000})
    app.wait_for_charts()
    app.page.wait_for_function(f"{PLOTS}.every(({{bbox}}) => bbox.width > 300 && bbox.width < 390)")
    app.page.locator(".sheet [role=img]:has(canvas)").first.scroll_into_view_if_needed()
    label, x, y = app.page.evaluate(
        """() => {
            const {model, frame, el} = """
        + PLOTS
        + """[0]
            const {label, x, y} = model.renderers.find(({name}) => name == "lines").data_source.data
            const {left, top} = el.getBoundingClientRect(), at = x[0].length - 9
            return [label[0], left + frame.x_scale.compute(x[0][at]), top + frame.y_scale.compute(y[0][at])]
        }"""
    )
    app.page.mouse.move(x, y)
    expect(app.page.locator(".bk-tooltip-content").first).to_contain_text(label)
