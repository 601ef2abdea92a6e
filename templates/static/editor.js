// Adds and removes questions in the quiz editor.

const questions = document.getElementById("questions");

document.getElementById("add-question").addEventListener("click", () => {
  questions.append(document.getElementById("blank-question").content.cloneNode(true));
  questions.lastElementChild.querySelector("textarea").focus();
});

questions.addEventListener("click", ({ target }) => {
  if ("remove" in target.dataset) target.closest("fieldset").remove();
});
