// What the explorer has beyond a flame graph.
import { start as startPage } from "../shared/page.js";
import { showCommand } from "./command.js";
import { showSource } from "./source.js";
import { showTimeOrder } from "./time_order.js";
import { TimePanel } from "./time_panel.js";
/** @import { Data, Extension } from "../shared/types.js" */

/** @type {Extension} */
const exploration = {
  views: { order: { title: "Time order", show: showTimeOrder }, source: { title: "Source", show: showSource } },
  show(page) {
    page.query.remember("timePanel", [], () => new TimePanel(page)).show();
    showCommand(page);
  },
};

/** @param {Data} data */
export function start(data) {
  return startPage(data, exploration);
}
