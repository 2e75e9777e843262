// The screens about one version, by the task that they serve.

import { AlternativesPage } from "./alternatives.js";
import { CasePage } from "./case.js";
import { CombinePage } from "./combine.js";
import { ComparePage } from "./compare.js";
import { DriftPage } from "./drift.js";
import { EditPage } from "./edit.js";
import { ExportPage } from "./export.js";
import { FairnessPage } from "./fairness.js";
import { FeaturesPage } from "./features.js";
import { InteractionsPage } from "./interactions.js";
import { MaskPage } from "./mask.js";
import { OutcomesPage } from "./outcomes.js";
import { OverviewPage } from "./overview.js";
import { OwnFilePage } from "./own-file.js";
import { PerformancePage } from "./performance.js";
import { PricingPage } from "./pricing.js";
import { PromotePage } from "./promote.js";
import { RolloutPage } from "./rollout.js";
import { TermsPage } from "./terms.js";
import { ThresholdPage } from "./threshold.js";
import { TimeToEventPage } from "./time-to-event.js";
import { WordingPage } from "./wording.js";

const onScale = (scale) => (version) => version.target.scale === scale;
const hasThreshold = (version) => version.task !== "multiclass";
const [BY_CLASS, BY_GROUPS] = [{ byClass: true }, { byGroups: true }];
const PREVIEW = { scope: "reports", ...BY_CLASS, ...BY_GROUPS };

/** Its options: a `scope` other than read, which versions it `suits`, and the shared choices that it follows. */
const screen = (name, title, Page, about, options) => ({ name, title, Page, about, scope: "read", ...options });

const TASKS = {
  Understand: [
    screen("overview", "Overview", OverviewPage, "What this version predicts, how well, and who made it.", BY_CLASS),
    screen(
      "terms",
      "Every term",
      TermsPage,
      "The whole model in one list. A term is one feature's effect, or an interaction's.",
      BY_CLASS,
    ),
    screen("features", "Features", FeaturesPage, "What each input does to the score on its own.", BY_CLASS),
    screen(
      "interactions",
      "Interactions",
      InteractionsPage,
      "What inputs do together, beyond their own effects.",
      BY_CLASS,
    ),
    screen("case", "Try a case", CasePage, "Type a case, and see its decision and the reasons. Nothing is recorded.", {
      scope: "predict",
      ...BY_CLASS,
    }),
  ],
  Check: [
    screen(
      "fairness",
      "Fairness",
      FairnessPage,
      "How it treats groups of people, on rows that were held out of training.",
      PREVIEW,
    ),
    screen(
      "alternatives",
      "Alternatives",
      AlternativesPage,
      "Whether masking features would treat groups more alike.",
      { scope: "reports", suits: hasThreshold, ...BY_GROUPS },
    ),
    screen(
      "compare",
      "Compare",
      ComparePage,
      "This version beside another, on rows that were held out of training.",
      PREVIEW,
    ),
    screen(
      "time-to-event",
      "Time to event",
      TimeToEventPage,
      "How well its risks hold, on rows that were held out of training.",
      { scope: "reports", suits: onScale("log-hazard") },
    ),
    screen("pricing", "Pricing", PricingPage, "Its rating tables, and its prices against real costs.", {
      scope: "reports",
      suits: onScale("log"),
    }),
    screen("own-file", "Your own file", OwnFilePage, "Measure it on a file of yours. Nothing is stored.", {
      scope: "reports",
      ...BY_CLASS,
    }),
  ],
  Monitor: [
    screen("performance", "Performance", PerformancePage, "Its recorded decisions, against what happened afterwards.", {
      scope: "reports",
      ...BY_CLASS,
    }),
    screen(
      "drift",
      "Drift",
      DriftPage,
      "Whether the cases that it decides still look like those that it was trained on.",
      { scope: "reports" },
    ),
    screen(
      "outcomes",
      "Send outcomes",
      OutcomesPage,
      "Say what happened after the decisions, so that they can be measured.",
      { scope: "outcomes" },
    ),
  ],
  Change: [
    screen("mask", "Mask features", MaskPage, "Make a version that does without some features.", PREVIEW),
    screen("edit", "Edit curves", EditPage, "Make a version with a feature's effect corrected.", PREVIEW),
    screen("threshold", "Threshold", ThresholdPage, "Make a version that decides at another point.", {
      ...PREVIEW,
      suits: hasThreshold,
    }),
    screen(
      "wording",
      "Wording",
      WordingPage,
      "Make a version with the same scores, and other words on the customer's notice.",
      { scope: "reports" },
    ),
    screen("combine", "Combine", CombinePage, "Multiply this version by another, as a frequency by a severity.", {
      scope: "develop",
      suits: onScale("log"),
    }),
  ],
  Release: [
    screen("promote", "Promote", PromotePage, "Put this version into use, or go back to it.", {
      ...BY_CLASS,
      ...BY_GROUPS,
    }),
    screen(
      "rollout",
      "Rollout",
      RolloutPage,
      "Try this version on real cases beside production, before it is promoted.",
    ),
    screen("export", "Card and exports", ExportPage, "Take this version away, to sign or to run elsewhere."),
  ],
};

export const SCREENS = Object.entries(TASKS).flatMap(([group, own]) => own.map((each) => ({ group, ...each })));
