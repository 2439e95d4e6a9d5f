vim.filetype.add({ extension = { study = "study" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "study",
  callback = function()
    vim.bo.commentstring = "# %s"
    vim.lsp.start({ name = "studyc", cmd = { "studyc", "lsp" } })
  end,
})
