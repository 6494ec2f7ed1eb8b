/** By a problem's code, in place of the server's hints that name routes and JSON fields. */
export const HINTS: Partial<Record<string, string>> = {
  environment_protected: "To end its protection, the environment's owner or a space admin chooses Unprotect.",
  removal_not_allowed:
    'Choose Update, with no limit or tags, and allow the removal. To keep a renamed grain, give it "moved-from" in the blueprint.',
  revision_not_found: 'Choose a launch or an update that succeeded in the History.',
  operation_not_found: "The History lists the environment's operations.",
};
