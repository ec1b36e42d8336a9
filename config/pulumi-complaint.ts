/** What a failed `pulumi` command said, from its first error on. It may quote the backend's URL, password and all. */
export function pulumiComplaint(output: string): string {
  return output
    .slice(Math.max(output.search(/^error: /m), 0))
    .replace(/(:\/\/[^\s:/@]*:)\S*@/g, "$1[secret]@")
    .replace(/(password=)[^\s&]*?(?=&|"?:?(?:\s|$))/gi, "$1[secret]")
    .trim();
}
