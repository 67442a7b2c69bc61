// What the explorer has beyond a flame graph.
import { showCommand } from "./command.js";
import { showSource } from "./source.js";
import { showTimeOrder } from "./time_order.js";
import { TimePanel } from "./time_panel.js";
/** @import { Extension } from "../shared/types.js" */

/** @type {Extension} */
export const exploration = {
  views: { order: { title: "Time order", show: showTimeOrder }, source: { title: "Source", show: showSource } },
  show(page) {
    page.query.remember("timePanel", [], () => new TimePanel(page)).show();
    showCommand(page);
  },
};
