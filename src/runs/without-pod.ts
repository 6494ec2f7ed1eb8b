import type { Assignment } from '../protocol/api.ts';

/** For an agent that runs grains as its own processes. Other tools could deploy something else, so `image` is refused. */
export function withoutPod<Given extends Pick<Assignment, 'spec' | 'warnings' | 'refusal'>>(
  assignment: Given,
): Given {
  const { image, keys = {} } = assignment.spec.placement ?? {};
  if (image !== undefined) {
    const refusal = {
      code: 'image_needs_kubernetes',
      message: `The grain needs the image ${image}, and its agent does not start pods.`,
      hint: 'Name an agent that has --executor kubernetes, or remove "image".',
    };
    return { ...assignment, refusal };
  }
  const warnings = Object.keys(keys).map((key) => ({
    code: 'ignored_key',
    message: `"${key}" has no effect, because the agent does not start pods.`,
  }));
  return { ...assignment, warnings: [...assignment.warnings, ...warnings] };
}
